"""Makes test files in many formats, with libsndfile and FFmpeg's encoders."""

import io

import av
import numpy as np
import soundfile
import soxr

# name: (container, codec, rate, bits a second)
LOSSY = {
    "mp3": ("mp3", "libmp3lame", 16000, 32000),
    "ogg": ("ogg", "libopus", 48000, 24000),
    "webm": ("webm", "libopus", 48000, 24000),
    "m4a": ("ipod", "aac", 16000, 32000),
    "aac": ("adts", "aac", 16000, 32000),
}


def sndfile(samples, container="WAV", subtype="PCM_16", rate=8000, **options):
    """A file's bytes, from samples at 8 kHz."""
    file = io.BytesIO()
    resampled = samples if rate == 8000 else soxr.resample(samples, 8000, rate)
    soundfile.write(file, resampled, rate, subtype, format=container, **options)
    return file.getvalue()


def ffmpeg(samples, container, codec, rate, bit_rate=None, **options):
    """A file's bytes, from mono samples at 8 kHz."""
    file = io.BytesIO()
    frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 8000, rate)[None], "flt", "mono")
    frame.rate, frame.pts = rate, 0
    with av.open(file, "w", container, options=options) as output:
        stream = output.add_stream(codec, rate, layout="mono")
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def shorten_sphere(samples):
    """A NIST SPHERE file that holds a shorten (version 2) stream of first differences."""
    values = np.round(samples * 32768).astype(int)

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (format(value % 2**bits, f"0{bits}b") if bits else "")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    # Little-endian 16-bit samples, 1 channel, blocks of 256, and no LPC, running mean or skipped bytes.
    code = [number(value) for value in (5, 1, 256, 0, 0, 0)]
    differences = np.diff(values, prepend=0).tolist()
    for start in range(0, len(values), 256):
        block = differences[start : start + 256]
        if len(block) < 256:
            code += [rice(5, 2), number(len(block))]
        code += [rice(1, 2), rice(8, 3), *(rice(2 * step if step >= 0 else ~(2 * step), 9) for step in block)]
    bits = "".join([*code, rice(4, 2)])
    bits += "0" * (-len(bits) % 32)
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(values)}\nsample_rate -i 8000\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\n"
        "end_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8, "big")
