"""The same speech, however it is saved, gives the same samples."""

import io
import os
import subprocess
import sys
import threading
import wave
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
from audio.encoders import LOSSY, ffmpeg, shorten_sphere, sndfile

from picasso.audio import load
from picasso.errors import AudioError


def snr_db(recording, speech):
    assert recording.samples.dtype == np.float32
    assert abs(len(recording.samples) - len(speech)) <= 1
    count = min(len(recording.samples), len(speech))
    error = recording.samples[:count] - speech[:count]
    return 10 * np.log10(np.sum(speech**2) / (np.sum(error**2) + 1e-20))


def correlation(recording, speech):
    """At the best delay, since lossy codecs add one."""
    peak = np.correlate(np.pad(recording.samples, (0, 2000)), speech, "valid").max()
    return peak / np.linalg.norm(recording.samples) / np.linalg.norm(speech)


@pytest.mark.parametrize(
    ("container", "subtype", "least_db"),
    [
        ("WAV", "PCM_U8", 20),
        *[("WAV", subtype, 60) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[(container, law, 30) for container in ("WAV", "NIST", "AU") for law in ("ULAW", "ALAW")],
        *[(container, "PCM_16", 60) for container in ("FLAC", "AIFF", "NIST", "CAF", "W64", "RF64", "WAVEX")],
    ],
)
def test_uncompressed_formats(speech, container, subtype, least_db):
    assert snr_db(load(sndfile(speech, container, subtype)), speech) > least_db


@pytest.mark.parametrize("rate", [11025, 16000, 44100, 48000, 96000])
def test_rates(speech, rate):
    assert snr_db(load(sndfile(speech, rate=rate)), speech) > 30


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_wideband_source_keeps_its_high_frequencies_beside_the_telephone_band(rate):
    def tones(rate, count):
        time = np.arange(count) / rate
        return (np.sin(2 * np.pi * 1000 * time) + np.sin(2 * np.pi * 6000 * time)) / 4

    sound = tones(rate, rate + 1) + 0.1
    recording = load((np.column_stack([0 * sound, sound]), rate))
    assert len(recording.wide) == 2 * len(recording.samples)
    assert recording.wide[400:15000] == pytest.approx(tones(16000, 16000)[400:15000], abs=1e-3)
    assert np.array_equal(load(recording, segment=(0.25, 0.5)).wide, recording.wide[4000:8000])
    assert load((sound, 8000)).wide is None


def test_resampling_removes_what_would_alias():
    time = np.arange(48000) / 48000
    mixed = load((np.sin(2 * np.pi * 1000 * time) + np.sin(2 * np.pi * 6000 * time), 48000))
    assert mixed.samples[200:-200] == pytest.approx(np.sin(2 * np.pi * 1000 * time[::6])[200:-200], abs=1e-3)


@pytest.mark.parametrize("name", ["take.wav", "take.raw", "take.m3u8", "take"])
@pytest.mark.parametrize("codec", LOSSY)
def test_lossy_formats_are_found_by_content(speech, tmp_path, codec, name):
    (tmp_path / name).write_bytes(ffmpeg(speech, *LOSSY[codec]))
    assert correlation(load(tmp_path / name), speech) > 0.95


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("OGG", "VORBIS"), ("RAW", "GSM610"), ("WAV", "GSM610"), ("WAV", "IMA_ADPCM"), ("CAF", "ALAC_16")],
)
def test_other_codecs(speech, container, subtype):
    assert correlation(load(sndfile(speech, container, subtype)), speech) > 0.9


def test_a_short_gsm_take_is_gsm_and_quiet_a_law_is_not(speech):
    assert correlation(load(sndfile(speech[3000:6200], "RAW", "GSM610")), speech[3000:6200]) > 0.9
    with pytest.raises(AudioError, match="raw format"):
        load(sndfile(np.pad(speech[:6600], (33000, 0)), "RAW", "ALAW"))


def test_amr_keeps_the_pauses_that_its_encoder_left_out(speech):
    recording = load(Path(__file__).with_name("synthetic.amr"))
    assert recording.seconds == pytest.approx(len(speech) / 8000, abs=0.02)
    assert correlation(recording, speech) > 0.7


def test_shorten_sphere(speech):
    assert snr_db(load(shorten_sphere(speech)), speech) > 60


def test_an_mp3_with_tags_at_its_end(speech):
    tags = b"APETAGEX" + bytes(range(200)) + b"TAG" + bytes(125)
    assert correlation(load(ffmpeg(speech, *LOSSY["mp3"]) + tags), speech) > 0.95


@pytest.mark.parametrize("length", [0, 2, 4000, 70_000, 2_000_000_000, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_whose_header_has_another_length(speech, length):
    wav = bytearray(sndfile(speech))
    wav[4:8] = wav[40:44] = length.to_bytes(4, "little")
    assert snr_db(load(bytes(wav)), speech) > 60


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_wav_of_16_bit_values_in_wider_integers(speech, dtype):
    file = io.BytesIO()
    scipy.io.wavfile.write(file, 8000, np.round(speech * 32768).astype(dtype))
    assert snr_db(load(file), speech) > 60


def test_a_quiet_24_bit_file_stays_quiet(speech):
    assert snr_db(load(sndfile(speech / 1000, subtype="PCM_24")), speech / 1000) > 40


def test_what_follows_a_wavs_audio_is_not_heard(speech):
    title = b"INFOINAM\4\0\0\0\xe9t\xe9\0"  # It is in Latin-1.
    picture = np.random.default_rng(0).bytes(100_000)
    chunks = [
        name + len(body).to_bytes(4, "little") + body for name, body in [(b"LIST", title), (b"_PMX", picture)]
    ]
    for rest in (*chunks, b"".join(chunks), bytes(50_000), b"TAG" + picture[:125]):
        assert snr_db(load(sndfile(speech) + rest), speech) > 60


def test_sphere_headers_that_are_long_or_count_both_channels(speech):
    fields = "sample_rate -i 8000\nsample_n_bytes -i 2\n" + f"note -s40 {'x' * 40}\n" * 25
    for channels in (1, 2):
        counts = f"channel_count -i {channels}\nsample_count -i {channels * len(speech)}\n"
        header = f"NIST_1A\n   2048\n{fields}{counts}sample_byte_format -s2 10\nend_head\n"
        body = np.round(speech * 32768).astype(">i2").repeat(channels).tobytes()
        assert snr_db(load(header.encode().ljust(2048) + body), speech) > 60


@pytest.mark.parametrize("codec", ["ogg", "webm"])
def test_a_stream_whose_clock_starts_late(speech, codec):
    assert correlation(load(ffmpeg(speech, *LOSSY[codec], output_ts_offset="500")), speech) > 0.95


@pytest.mark.parametrize(
    "name",
    [
        *("size-placeholder.wav", "size-doubled.wav", "late-clock.ogg", "int64.wav"),
        *("count-of-both-channels.sph", "long-header.sph"),
    ],
)
def test_files_as_other_programs_saved_them(shared, demo, name):
    recording = load(shared(f"cases/{name}"))
    assert recording.seconds == pytest.approx(2.02, abs=0.01)
    assert correlation(recording, load(demo("client-4")).samples) > 0.9


@pytest.mark.parametrize(("container", "subtype"), [("WAV", "PCM_16"), ("OGG", "VORBIS")])
@pytest.mark.parametrize("channels", [8, 12])
def test_many_channels(speech, container, subtype, channels):
    content = sndfile(np.tile(speech[:, None], channels), container, subtype)
    assert correlation(load(content, channel=channels), speech) > 0.9


def test_an_open_file_is_read_whole_and_left_as_it_was(speech, tmp_path):
    written = io.BytesIO()
    size = written.write(sndfile(speech))
    assert snr_db(load(written), speech) > 60
    assert written.tell() == size
    (tmp_path / "take").write_bytes(written.getvalue())
    with (tmp_path / "take").open("rb") as file:
        assert load(file).digest == load(file).digest == load(written).digest
    with subprocess.Popen(["cat", tmp_path / "take"], stdout=subprocess.PIPE, bufsize=0) as pipe:
        assert load(pipe.stdout).digest == load(written).digest


def test_a_streamed_flac(speech):
    flac = bytearray(sndfile(speech, "FLAC"))
    flac[22:26] = bytes(4)  # the count of samples
    assert snr_db(load(bytes(flac)), speech) > 60


def test_a_streamed_webm(speech):
    assert correlation(load(ffmpeg(speech, *LOSSY["webm"], live="1")), speech) > 0.95


def test_a_pipe(speech, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[sndfile(speech)], daemon=True).start()
    assert snr_db(load(tmp_path / "pipe"), speech) > 60


@pytest.mark.parametrize(
    ("raw_format", "layout"),
    [
        ("ulaw", {"subtype": "ULAW"}),
        ("A-law", {"subtype": "ALAW"}),
        ("s16be", {"endian": "BIG"}),
        ("s16le:16000", {"endian": "LITTLE", "rate": 16000}),
    ],
)
def test_headerless_audio_needs_its_format(speech, raw_format, layout):
    raw = sndfile(speech, "RAW", **layout)
    assert snr_db(load(raw, raw_format=raw_format), speech) > 30
    with pytest.raises(AudioError, match="raw format"):
        load(raw)


def test_a_header_overrules_the_raw_format(speech):
    for content in (sndfile(speech), *(ffmpeg(speech, *LOSSY[codec]) for codec in ("mp3", "webm", "m4a"))):
        assert load(content, raw_format="ulaw").digest == load(content).digest


def test_arrays_of_any_type_and_shape(speech):
    steps = np.round(speech * 32768)
    stereo = np.stack([speech, speech])
    integers = [
        steps.astype(np.int32),
        np.round(speech * 2**23).astype(np.int32),
        steps.astype(">i2"),
        steps.astype(np.int32) << 16,
        (steps + 32768).astype(np.uint16),
    ]
    for samples in (speech.astype(float), *integers, steps, steps.astype(int).tolist(), stereo, stereo.T):
        assert snr_db(load((samples, 8000)), speech) > 60
    assert snr_db(load((speech[None], np.int64(8000))), speech) > 60


def test_an_offset_is_removed_without_changing_the_callers_array(speech):
    shifted = speech + 0.3
    assert snr_db(load((shifted, 8000)), speech) > 60
    assert np.array_equal(shifted, speech + 0.3)


def test_silence_and_a_few_samples_load():
    assert load(sndfile(np.zeros((8000, 2)))).seconds == 1
    assert load(sndfile(np.full(3, 0.1))).seconds == 3 / 8000
    assert load((np.ones((40, 2)), 384000)).seconds < 0.001


def test_the_digest_is_of_the_samples(speech):
    steps = np.round(speech * 32768).astype(np.int16)
    digests = {load(source).digest for source in (sndfile(steps), sndfile(steps, "FLAC"), (steps, 8000))}
    assert len(digests) == 1 and load((steps[1:], 8000)).digest not in digests


@pytest.mark.parametrize("rate", [8000, 48000])
def test_the_clipped_share(speech, rate):
    original = load((speech, 8000)).samples.repeat(rate // 8000)
    assert load(sndfile(speech, rate=rate)).clipped < 0.001
    clipped = np.clip(original, -0.05, 0.05)
    measured = load((0.1 * clipped + 0.2, rate)).clipped
    assert measured == pytest.approx(np.mean(np.abs(original) >= 0.05), rel=0.2)


def test_silence_and_a_click_are_not_clipped():
    assert load((np.zeros(8000), 8000)).clipped == load((np.eye(1, 8000, 99), 8000)).clipped == 0


def test_segments_of_a_long_file(speech):
    long = np.concatenate([np.zeros(130 * 8000, np.float32), speech, np.zeros(8000, np.float32)])
    segment = (130, 130 + len(speech) / 8000)
    for source in (
        *(sndfile(long, kind) for kind in ("WAV", "FLAC", "NIST", "AIFF", "AU", "CAF", "W64")),
        (long, 8000),
    ):
        assert snr_db(load(source, segment=segment), speech) > 60
        assert load(source, segment=(130, None)).seconds == pytest.approx(len(speech) / 8000 + 1)
        with pytest.raises(AudioError, match="before the segment"):
            load(source, segment=(130, 140))


@pytest.mark.parametrize("codec", LOSSY)
def test_a_segment_of_a_lossy_file_is_that_part_of_the_whole(speech, codec):
    content = ffmpeg(np.tile(speech, 4), *LOSSY[codec])
    part, whole = load(content, segment=(5.5, 7)).samples, load(content).samples
    start = np.correlate(whole[43000:57000], part).argmax() + 43000
    assert len(part) == 12000 and abs(start - 44000) <= 8  # WebM counts time in milliseconds
    assert np.corrcoef(whole[start : start + 12000], part)[0, 1] > 0.9
    with pytest.raises(AudioError, match="before the segment"):
        load(content, segment=(50, 51))


def test_wav_and_flac_import_nothing_heavy(speech, tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as wav:
        wav.setparams((2, 2, 16000, 0, "NONE", ""))
        wav.writeframes((speech.repeat(2) * 32767).astype("<i2").tobytes())
    (tmp_path / "a.flac").write_bytes(sndfile(speech, "FLAC"))
    script = "import sys, picasso.audio as a; a.load('a.wav'); a.load('a.flac'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "av" in modules and not {"soundfile", "scipy.linalg", "scipy.signal"} & set(modules)
