import struct

import kaldiio
import numpy as np
import pytest

from picasso.corpus import read_ark, read_htk, read_scp, write_ark, write_htk
from picasso.errors import FormatError

FRAMES = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)


@pytest.mark.parametrize("options", [{}, {"text": True}, {"compression_method": 2}])
def test_what_kaldiio_writes_is_read(tmp_path, options):
    ark, scp = str(tmp_path / "a.ark"), str(tmp_path / "a.scp")
    kaldiio.save_ark(ark, {"one": FRAMES, "é": FRAMES[:9] * 2}, scp=scp, **options)
    for read in dict(read_ark(ark)), dict(read_scp(scp)):
        assert list(read) == ["one", "é"]
        np.testing.assert_allclose(
            read["é"], FRAMES[:9] * 2, atol=0.05 if "compression_method" in options else 1e-6
        )


def test_kaldiio_reads_what_is_written(tmp_path, write):
    write_ark(tmp_path / "a.ark", {"m": FRAMES, "v": np.array([0.1, 0.2])}, scp=tmp_path / "a.scp")
    read = kaldiio.load_scp(str(tmp_path / "a.scp"))
    np.testing.assert_array_equal(read["m"], FRAMES)
    assert read["v"].tolist() == [0.1, 0.2]
    np.testing.assert_array_equal(dict(read_scp(write("m a.ark:2[3:5,0:1]")))["m"], FRAMES[3:6, :2])


def test_pickles_commands_and_false_sizes_are_refused(tmp_path, write):
    kaldiio.save_ark(str(tmp_path / "p.ark"), {"a": FRAMES}, write_function="pickle")
    huge = write(b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**20), "huge.ark")
    for path in tmp_path / "p.ark", huge:
        with pytest.raises(FormatError, match="not Kaldi features"):
            list(read_ark(path))
    with pytest.raises(FormatError, match="line 1: 'a' names no file"):
        list(read_scp(write(f"a touch {tmp_path}/ran |")))
    assert not (tmp_path / "ran").exists()


def test_htk_bytes_follow_the_htk_book(tmp_path):
    write_htk(tmp_path / "a.mfc", FRAMES, period=0.01, kind="MFCC_E_D")
    data = (tmp_path / "a.mfc").read_bytes()
    assert data == struct.pack(">iihh36f", 12, 100000, 12, 6 + 0o100 + 0o400, *FRAMES.flat)
    read = read_htk(tmp_path / "a.mfc")
    assert (read.period, read.kind, read.frames.tolist()) == (0.01, "MFCC_E_D", FRAMES.tolist())
    (tmp_path / "a.mfc").write_bytes(data[:-4])
    with pytest.raises(FormatError, match="truncated"):
        read_htk(tmp_path / "a.mfc")


def test_compressed_htk_with_a_checksum(write):
    high, low = FRAMES.max(0), FRAMES.min(0)
    a, b = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    header = struct.pack(">iihh6f", 12 + 4, 100000, 6, 7 + 0o2000 + 0o10000, *a, *b)
    read = read_htk(write(header + np.round(a * FRAMES - b).astype(">i2").tobytes() + b"\0\0"))
    assert read.kind == "FBANK"
    np.testing.assert_allclose(read.frames, FRAMES, atol=1e-4)
