"""What happens to a recording on its way back in, and what a line adds to every call."""

from functools import partial

import numpy as np
from edits import change_pitch, cut, join, middle, mix, overlap_add, vocode

from picasso.audio import RATE, simulate
from picasso.audio.codecs import CODECS, through_codec
from picasso.corpus import read_corpus
from picasso.corpus.public.finding import require_corpora

LEAD = RATE  # samples of every call that come before the take, where the line adds a sound


class Sounds:
    """The devices and noises are divided in two, so that `eval` meets none that a threshold was chosen on."""

    def __init__(self, split, corpora):
        folders = require_corpora(["responses", "esc-10", "librispeech"], corpora)
        half = int(split == "eval")

        def load(name, prefix="", step=2):
            ids = sorted(id for id in corpus[name] if id.startswith(prefix))[half::step]
            return [corpus[name][id].load().samples for id in ids]

        corpus = {name: read_corpus(folder) for name, folder in folders.items()}
        corpus["librispeech"] = corpus["librispeech"].select(split=split)
        self.loudspeakers, self.microphones = load("responses", "loud"), load("responses", "micro")
        self.noises = [noise for noise in load("esc-10", step=10) if np.median(np.abs(noise)) > 1e-3]
        self.voices = load("librispeech", step=8)

    def attacks(self, rng):
        """By name, each a function of a take's samples."""
        coded, played, noisy = (partial(each, rng=rng) for each in (recode, self.play, self.add_noise))

        def trimmed(samples):
            """From 5 to 15% of the energy is lost at each end."""
            return samples[
                middle(samples, rng.uniform(0.05, 0.15)) : middle(samples, rng.uniform(0.85, 0.95))
            ]

        def among(samples):
            sounds = (self.speech(0.8, rng), pick(self.noises, rng)[: RATE // 2])
            others = [level(sounds[at], samples, rng.uniform(-6, 0)) for at in rng.permutation(2)]
            return np.concatenate([others[0], samples, others[1]])

        return {
            "padded, through a codec": lambda samples: coded(pad(samples, rng)),
            "trimmed, through a codec": lambda samples: coded(trimmed(samples)),
            "among words and noise, through a codec": lambda samples: coded(among(samples)),
            "loudspeaker, room and codec": lambda samples: coded(played(samples)),
            "the same, with noise": lambda samples: coded(noisy(played(samples))),
            "the same, with noise, from afar": lambda samples: coded(noisy(played(samples, room=far_room))),
        }

    def edits(self, rng):
        """The same for an editor's changes. Each factor is drawn anew."""

        def either(most):
            return 1 + rng.choice([-1, 1]) * rng.uniform(0.01, most)

        def edited(samples):
            return pick([simulate.change_speed, overlap_add, change_pitch], rng)(samples, either(0.12))

        return {
            "0.1% faster": lambda samples: simulate.change_speed(samples, 1.001),
            "1 to 5% faster or slower": lambda samples: simulate.change_speed(samples, either(0.05)),
            "pitch up by 1 to 5%": lambda samples: change_pitch(samples, rng.uniform(1.01, 1.05)),
            "tempo up by 3%": lambda samples: overlap_add(samples, 1.03),
            "tempo up by 5%": lambda samples: overlap_add(samples, 1.05),
            "20 ms cut from its middle": cut,
            "20 ms cut at four places": lambda samples: cut(samples, (0.2, 0.4, 0.6, 0.8)),
            "speed, up to 12%": lambda samples: simulate.change_speed(samples, either(0.12)),
            "tempo, up to 12%": lambda samples: overlap_add(samples, either(0.12)),
            "pitch, up to 12%": lambda samples: change_pitch(samples, either(0.12)),
            "tempo and pitch, up to 12% each": lambda samples: overlap_add(
                simulate.change_speed(samples, pitch := either(0.12)), either(0.12) / pitch
            ),
            "tempo by a phase vocoder": lambda samples: vocode(samples, either(0.12)),
            "pitch by a phase vocoder": lambda samples: change_pitch(samples, either(0.12), vocode),
            "edited, then a codec": lambda samples: recode(edited(samples), rng),
            "edited, then noise": lambda samples: self.add_noise(edited(samples), rng),
            "edited, then a loudspeaker": lambda samples: recode(self.play(edited(samples), rng), rng),
        }

    def blends(self, rng):
        """By name, each a function of three takes."""
        return {
            "joined with another take": lambda a, b, _: join(a, b),
            "mixed with another take": lambda a, b, _: mix(a, b),
            "three takes mixed": mix,
            "joined, 5% faster, then a codec": lambda a, b, _: recode(
                simulate.change_speed(join(a, b), 1.05), rng
            ),
        }

    def play(self, samples, rng, room=simulate.reverberate):
        """The loudspeaker is driven into soft clipping, and the two clocks differ by up to 100 ppm."""
        samples = np.tanh(np.float32(rng.uniform(0.3, 2)) * pad(samples, rng) / np.abs(samples).max())
        samples = simulate.change_speed(samples, 1 + rng.uniform(-1e-4, 1e-4))
        samples = room(simulate.convolve(samples, pick(self.loudspeakers, rng)), rng)
        samples = simulate.handset(simulate.convolve(samples, pick(self.microphones, rng)), rng)
        return samples * np.float32(0.5 / np.abs(samples).max())

    def add_noise(self, samples, rng):
        return simulate.add_noise(samples, pick(self.noises, rng), rng.uniform(10, 30), rng)

    def speech(self, seconds, rng):
        voice, length = self.voices[rng.integers(len(self.voices))], int(seconds * RATE)
        return voice[rng.integers(RATE // 2, max(len(voice) - length, RATE)) :][:length]

    def line(self, kind, take, rng):
        """A function that adds the very same sound to each call of one client, at a level set by `take`."""
        times = np.arange(RATE // 4) / RATE
        if kind == "beep":
            sound = level(np.sin(2 * np.pi * rng.uniform(400, 1500) * times), take, -6)
        elif kind == "key":
            sound = level(np.sin(2 * np.pi * 941 * times) + np.sin(2 * np.pi * 1477 * times), take, 0)
        else:
            sound = level(self.speech(1 if kind == "echo before" else 3, rng), take, -rng.uniform(10, 15))

        def add(samples):
            if kind == "key":
                return np.concatenate([samples, sound])
            return samples + np.pad(sound, (0, len(samples)))[: len(samples)]

        return add


def pick(choices, rng):
    return choices[rng.integers(len(choices))]


def recode(samples, rng):
    return through_codec(samples, pick(list(CODECS), rng))


def pad(samples, rng):
    return np.pad(samples, rng.integers(RATE // 10, RATE // 2, 2))


def level(sound, take, decibels):
    ratio = simulate.active_power(take) / (simulate.active_power(sound) + 1e-20)
    return (sound * np.sqrt(ratio) * 10 ** (decibels / 20)).astype(np.float32)


def far_room(samples, rng):
    """The reverberation lasts 0.2 to 0.7 s, and is from 3 dB below the direct sound to 5 dB above it."""
    times = np.arange(int(0.6 * RATE)) / RATE
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / rng.uniform(0.2, 0.7))
    response *= 10 ** (rng.uniform(-3, 5) / 20) / np.linalg.norm(response)
    response[0] = 1
    return simulate.convolve(samples, response)
