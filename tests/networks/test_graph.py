"""Graphs that must be refused."""

import copy
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data

from picasso.errors import SettingError
from picasso.networks.graph import Graph

VALUES = np.arange(3, dtype=np.float32)


def adding(weights, domain=""):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph(
        [helper.make_node("Add", ["x", "w"], ["y"], domain=domain)], "g", [x], [y], [weights]
    )
    opsets = [helper.make_opsetid(each, 17) for each in {"", domain}]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()


def test_a_graph_runs_and_can_be_sent_to_a_worker_afterwards():
    graph = Graph(adding(numpy_helper.from_array(VALUES, "w")))
    np.testing.assert_array_equal([graph(VALUES)[0], copy.deepcopy(graph)(VALUES)[0]], [2 * VALUES] * 2)


def test_a_graph_reads_no_file_and_runs_no_operator_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights").write_bytes(VALUES.tobytes())
    elsewhere = numpy_helper.from_array(VALUES, "w")
    set_external_data(elsewhere, "weights")
    elsewhere.ClearField("raw_data")
    with pytest.raises(SettingError, match="other files"):
        Graph(adding(elsewhere))
    for onnx in (adding(numpy_helper.from_array(VALUES, "w"), "org.example"), b"not a graph"):
        with pytest.raises(SettingError, match="cannot be run"):
            Graph(onnx)(VALUES)


def test_the_runtime_keeps_no_record_for_its_makers(tmp_path):
    code = "from picasso.formats.files import load_world; load_world()"
    subprocess.run([sys.executable, "-c", code], env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
