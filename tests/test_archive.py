import zlib
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.typing import NDArray

from picasso import PicassoError, archive
from picasso.errors import FormatError


@dataclass(frozen=True)
class Leaf:
    values: NDArray[np.float16]
    weight: float


@dataclass(frozen=True)
class Tree:
    leaves: dict[str, Leaf]
    pair: tuple[str, int]
    spare: Leaf | None = None


TREE = Tree({"é\n": Leaf(np.arange(6, dtype=np.float16).reshape(2, 3).T, 0.1)}, ("007", 7))
DATA = archive.dumps(TREE, kind="tree")


def read(data):
    return archive.loads(data, Tree, kind="tree", name="oak.bin")


def test_a_value_comes_back_exactly():
    tree = read(DATA)
    assert tree.leaves["é\n"].values.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert (tree.leaves["é\n"].weight, tree.pair, tree.spare) == (0.1, ("007", 7), None)
    assert archive.dumps(tree, kind="tree") == DATA


def test_every_flipped_bit_and_every_cut_is_noticed():
    for at in range(len(DATA)):
        for damaged in (DATA[:at], DATA[:at] + bytes([DATA[at] ^ 4]) + DATA[at + 1 :]):
            with pytest.raises(FormatError, match=r"oak\.bin"):
                read(damaged)


def test_another_kind_and_a_newer_version_are_named():
    with pytest.raises(FormatError, match="is not a Picasso tree"):
        read(archive.dumps(TREE, kind="bush"))
    with pytest.raises(FormatError, match="newer release"):
        read(archive.dumps(TREE, kind="tree", version=2))


@pytest.mark.parametrize(("old", "new"), [(b'"<f2"', b'"|O8"'), (b"[3, 2]", b"[9999999999, 99999999999]")])
def test_objects_and_huge_arrays_are_never_built(old, new):
    content = DATA[:-4].replace(old, new)
    with pytest.raises(FormatError, match="damaged"):
        read(content + zlib.crc32(content).to_bytes(4, "little"))


@given(
    st.integers(20, DATA.index(b"\n")), st.integers(0, 6), st.text('[]{},:"0123456789-.eanul ', max_size=6)
)
def test_any_header_with_a_right_checksum_gives_a_value_or_a_clear_error(at, cut, text):
    content = DATA[:at] + text.encode() + DATA[at + cut : -4]
    try:
        assert isinstance(read(content + zlib.crc32(content).to_bytes(4, "little")), Tree)
    except PicassoError as error:
        assert "oak.bin" in str(error)


@dataclass(frozen=True)
class Graph:
    nodes: bytes
    spare: bytes | None = None


def test_bytes_are_stored_raw_and_a_migration_may_supply_them():
    nodes = bytes(range(256))
    data = archive.dumps(Graph(nodes, b""), kind="graph")
    assert nodes in data
    assert archive.loads(data, Graph, kind="graph", name="g") == Graph(nodes, b"")

    def reverse(value, read):
        value["nodes"] = read(value["nodes"]).tobytes()[::-1]

    migrated = archive.loads(data, Graph, kind="graph", version=2, name="g", migrations={1: reverse})
    assert migrated.nodes == nodes[::-1]


def test_a_bug_of_ours_is_never_called_damage():
    @dataclass
    class Unstorable:
        nodes: set[int]

    @dataclass
    class Buggy:
        nodes: bytes
        spare: bytes | None

        def __post_init__(self):
            self.nodes.misspelt()

    data = archive.dumps(Graph(b"x"), kind="graph")
    with pytest.raises(TypeError, match="cannot hold"):
        archive.loads(data, Unstorable, kind="graph", name="g")
    with pytest.raises(FormatError, match="report this as a bug") as raised:
        archive.loads(data, Buggy, kind="graph", name="g")
    assert "damaged" not in str(raised.value)


def test_an_array_of_another_kind_of_number_is_damage():
    with pytest.raises(FormatError, match="another kind of number"):
        read(archive.dumps(Tree({"a": Leaf(np.arange(3), 0.1)}, ("", 0)), kind="tree"))
