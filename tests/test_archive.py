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
