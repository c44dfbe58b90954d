"""The rooms, noises and devices through which training speech is heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from picasso.audio import RATE, simulate
from picasso.audio.codecs import through_codec
from picasso.audio.recording import Samples
from picasso.corpus import Utterance
from picasso.training.speech import crowd_of

# The share of calls that get each codec. The others have none, as coding is slow.
CODED = {"gsm": 0.15, "opus": 0.03}
SNR_DB = (5, 35)
_NOISES = 400


@dataclass(frozen=True, eq=False)
class Channels:
    crowd: Samples
    noises: tuple[Samples, ...] = ()  # recordings without speech
    responses: tuple[Samples, ...] = ()  # the impulse responses of microphones and loudspeakers

    @classmethod
    def of(
        cls,
        speech: Sequence[Utterance],
        noises: Sequence[Utterance] = (),
        responses: Sequence[Utterance] = (),
    ) -> Self:
        def heard(utterances: Sequence[Utterance]) -> tuple[Samples, ...]:
            loaded = (
                each.load().samples[: 5 * RATE] for each in utterances[:: 1 + len(utterances) // _NOISES]
            )
            return tuple(samples for samples in loaded if samples.any())

        return cls(crowd_of(speech), heard(noises), heard(responses))

    def call(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """The same speech, at the same times, on a random other call.

        Development trials get `simulate.another_call`, so their lines are not just those that were learned.
        """
        if rng.random() < 0.3:
            samples = simulate.reverberate(samples, rng)
        if rng.random() < 0.65:
            samples = simulate.add_noise(samples, self._noise(rng), rng.uniform(*SNR_DB), rng)
        if self.responses and rng.random() < 0.3:
            response = self.responses[rng.integers(len(self.responses))]
            samples = simulate.convolve(samples, response[max(np.abs(response).argmax() - 8, 0) :])
        else:
            samples = simulate.handset(samples, rng)
        if rng.random() < 0.1:  # a microphone that is driven too hard
            limit = np.abs(samples).max() * rng.uniform(0.15, 0.6) + 1e-9
            samples = np.tanh(samples / np.float32(limit))
        codec = str(rng.choice([*CODED, ""], p=[*CODED.values(), 1 - sum(CODED.values())]))
        return through_codec(samples, codec) if codec else samples

    def _noise(self, rng: np.random.Generator) -> Samples:
        kind = rng.integers(3 if self.noises else 2)
        if kind == 2:
            return self.noises[rng.integers(len(self.noises))]
        return simulate.coloured_noise(2 * RATE, rng) if kind else self.crowd
