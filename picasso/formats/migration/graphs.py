"""The networks of format 2, which were lists of convolutions, as ONNX graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from picasso.errors import SettingError

Node = dict[str, Any]


class _Builder:
    """Between layers, values are (1, channels, T)."""

    def __init__(self, array: Callable) -> None:
        self._array = array
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.features = self.add("Unsqueeze", self.add("Transpose", "features"), [0])

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of an earlier output, or a constant. Returns the output's name."""
        if not all(1 <= step <= 64 for key in ("strides", "dilations") for step in attributes.get(key, ())):
            raise SettingError("a layer's dilation and stride must be from 1 to 64")
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def layers(self, values: str, layers: Sequence[Node]) -> str:
        for layer in layers:
            weights = self._array(layer["weights"]).T
            pads = [layer["dilation"] * (weights.shape[2] // 2)] * 2
            shape = {"dilations": [layer["dilation"]], "strides": [layer["stride"]], "pads": pads}
            outputs = self.add("Conv", values, weights, self._array(layer["bias"]), **shape)
            outputs = self.add("Relu", outputs) if layer["rectified"] else outputs
            values = self.add("Add", outputs, values) if layer["residual"] else outputs
        return values

    def filtered(self, filters: Sequence[Node]) -> str:
        """What convolutions over time and frequency make of the spectrum, above every second frame."""
        spectrum = self.add("Slice", self.features, [0], [-2], [1])
        planes = self.add("Unsqueeze", self.add("Transpose", spectrum, perm=[0, 2, 1]), [0])
        for each in filters:
            size, bias = each["size"], self._array(each["layer"]["bias"])
            weights = self._array(each["layer"]["weights"]).reshape(size, size, -1, len(bias))
            shape = {"strides": [each["stride"], each["band_stride"]], "pads": [size // 2] * 4}
            planes = self.add("Relu", self.add("Conv", planes, weights.transpose(3, 2, 0, 1), bias, **shape))
        rows = self.add("Reshape", self.add("Transpose", planes, perm=[0, 2, 3, 1]), [0, 0, -1])
        halved = self.add("Slice", self.features, [0], [2**31], [2], [2])
        return self.add("Concat", self.add("Transpose", rows, perm=[0, 2, 1]), halved, axis=1)

    def rows(self, values: str) -> str:
        return self.add("Transpose", self.add("Squeeze", values, [0]))

    def finish(self, *outputs: str) -> bytes:
        ends = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("features", *outputs)]
        graph = helper.make_graph(self._nodes, "network", ends[:1], ends[1:], self._constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return model.SerializeToString()

    def _constant(self, value: Any) -> str:
        values = np.ascontiguousarray(value, np.int64 if isinstance(value, list) else np.float32)
        if not values.size:
            raise SettingError("a layer has no weights")
        self._constants.append(numpy_helper.from_array(values, f"c{len(self._constants)}"))
        return self._constants[-1].name


def phones(layers: Sequence[Node], states: int, array: Callable) -> bytes:
    graph = _Builder(array)
    return graph.finish(graph.add("Reshape", graph.rows(graph.layers(graph.features, layers)), [-1, states]))


def voice(network: Node, array: Callable) -> bytes:
    graph, (*layers, last) = _Builder(array), network["layers"]
    described = graph.layers(
        graph.filtered(network["filters"]) if network["filters"] else graph.features, layers
    )
    hidden = graph.layers(described, [last])
    mean = graph.add("ReduceMean", hidden, axes=[2])
    centred = graph.add("Sub", hidden, mean)
    variance = graph.add("ReduceMean", graph.add("Mul", centred, centred), axes=[2])
    pooled = graph.add("Concat", mean, graph.add("Sqrt", graph.add("Max", variance, 1e-4)), axis=1)
    vector = graph.add("Reshape", graph.layers(pooled, [network["output"]]), [-1])
    return graph.finish(vector, graph.rows(described))
