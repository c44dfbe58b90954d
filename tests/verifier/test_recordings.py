"""The same speech gets the same answer, however it was saved."""

import numpy as np
import pytest
from audio.encoders import LOSSY, ffmpeg, shorten_sphere, sndfile

from picasso.audio import RATE, load, simulate

SILENCE = np.zeros(3 * RATE, np.float32)


def between(samples, pause):
    return np.concatenate([pause, samples, pause[::-1]])


def room(samples, db):
    noise = simulate.coloured_noise(len(SILENCE), np.random.default_rng(0))
    return noise / noise.std() * np.sqrt(simulate.active_power(samples) / 10 ** (db / 10))


def at_full_scale(samples):
    return 0.9 * samples / np.abs(samples).max()


# A form, and by how much it may move an llr on average. Coarse steps are real noise, and move it more.
FORMS = {
    "24-bit at 96 kHz": (lambda s: sndfile(s, "WAV", "PCM_24", 96000), 0.05),
    "32-bit at 11 kHz": (lambda s: sndfile(s, "WAV", "PCM_32", 11025), 0.05),
    "float at 48 kHz": (lambda s: sndfile(s, "WAV", "FLOAT", 48000), 0.05),
    "FLAC at 44 kHz": (lambda s: sndfile(s, "FLAC", "PCM_16", 44100), 0.1),
    "AIFF at 16 kHz": (lambda s: sndfile(s, "AIFF", "PCM_16", 16000), 0.1),
    "SPHERE": (lambda s: sndfile(s, "NIST"), 0.1),
    "shorten": (shorten_sphere, 0.1),
    "µ-law": (lambda s: sndfile(s, "WAV", "ULAW"), 0.6),
    "A-law": (lambda s: sndfile(s, "WAV", "ALAW"), 0.8),
    "8-bit": (lambda s: sndfile(at_full_scale(s), "WAV", "PCM_U8"), 1.6),
    "20 dB quieter": (lambda s: sndfile(s / 10), 0.3),
    "DC offset": (lambda s: sndfile(0.7 * s + 0.2), 0.1),
    "silence around": (lambda s: sndfile(between(s, SILENCE)), 0.3),
    "DC offset, then silence around": (lambda s: sndfile(between(0.7 * s + 0.2, SILENCE)), 0.3),
    "room noise around": (lambda s: sndfile(between(s, room(s, 35))), 0.6),
    "a dead channel": (lambda s: sndfile(np.column_stack([0 * s, s])), 0.1),
    "an inverted channel": (lambda s: sndfile(np.column_stack([s, -s])), 0.1),
    **{name: (lambda s, codec=codec: ffmpeg(s, *codec), 1.2) for name, codec in LOSSY.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_answer_does_not_depend_on_the_form(service, callers, form):
    save, tolerance = FORMS[form]
    moves = []
    for caller in callers:
        for samples in (caller.takes[3], caller.impostor):
            plain = service.verify(caller.name, (samples, RATE), limit=1)
            saved = service.verify(caller.name, save(samples), limit=1)
            moves.append(abs(saved.llr - plain.llr))
            if abs(plain.llr - plain.threshold) > 2 * tolerance:
                assert saved.decision == plain.decision, caller.name
    assert np.mean(moves) < tolerance


def test_two_sides_of_a_call_need_a_channel(command, demo, tmp_path):
    client, impostor = (load(demo(name)).samples for name in ("client-4", "impostor-1"))
    length = min(len(client), len(impostor))
    call = tmp_path / "call.wav"
    call.write_bytes(sndfile(np.column_stack([impostor[:length], client[:length]])))
    command("enroll", "alice", *(demo(f"client-{number}") for number in (1, 2, 3)))
    status, _, errors = command("verify", "alice", call)
    assert (status, "--channel" in errors) == (2, True)
    assert [command("verify", "alice", call, "--channel", number)[0] for number in (1, 2)] == [1, 0]
