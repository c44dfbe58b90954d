"""Two other systems for the same trials: a GMM-UBM, and an x-vector network with cosine scoring."""

from collections import defaultdict
from functools import cache

import numpy as np

from picasso.audio import RATE
from picasso.features import FrontEnd, widen
from picasso.features.spectra import HOP, WINDOW
from picasso.hmm import Mixtures, emissions, moments_along, train
from picasso.networks.projection import unit_length

GAUSSIANS, RELEVANCE = 256, 3.0
FRONT_END = FrontEnd(subtract_mean=False)


class GmmUbm:
    """The product's cepstra with their mean left in, MAP of the means, and the mean log ratio of a frame."""

    def __init__(self, speech):
        takes = [frames for utterance in speech if len(frames := self._cepstra(utterance))]
        self.world = train(takes, states=1, gaussians=GAUSSIANS).mixtures

    @staticmethod
    def _cepstra(utterance):
        frames = FRONT_END.analyse(utterance.load().samples)
        return frames.cepstra[frames.speech]

    def __call__(self, corpus, enrolments, trials):
        @cache
        def hear(id):
            frames = self._cepstra(corpus[id])
            return frames, emissions(self.world, frames).mean() if len(frames) else np.inf

        places, scores = defaultdict(list), np.full(len(trials), -np.inf)
        for place, trial in enumerate(trials):
            places[trial.model].append(place)
        for model, own in places.items():
            frames = np.concatenate([hear(id)[0] for id in enrolments[model]])
            seen = moments_along(self.world, frames, np.zeros(len(frames), np.int32))[0]
            means = (seen.first + RELEVANCE * self.world.means) / (seen.occupancy[..., None] + RELEVANCE)
            client = Mixtures(self.world.weights, means.astype(np.float32), self.world.variances)
            for place in own:
                frames, by_world = hear(trials[place].utterance)
                if len(frames):
                    scores[place] = emissions(client, frames).mean() - by_world
        return scores


class XVector:
    """A network in WeSpeaker's convention, on the speech without its pauses, less the training mean."""

    def __init__(self, network, speech):
        self.network, self.mean = network, 0
        self.mean = np.mean([self._vector(utterance) for utterance in speech], axis=0)

    def _vector(self, utterance):
        frames = FRONT_END.analyse(samples := utterance.load().samples)
        bands = self.network.bands(samples, RATE)
        if frames.speech.any():
            rows = np.rint((frames.times[widen(frames.speech, 4)] * RATE - WINDOW // 2) / HOP).astype(int)
            bands = bands.take(rows, axis=0, mode="clip")
        return unit_length(self.network.graph(self.network.input(bands, RATE))[-1][0]) - self.mean

    def __call__(self, corpus, enrolments, trials):
        vector = cache(lambda id: unit_length(self._vector(corpus[id])))
        client = cache(lambda model: unit_length(np.mean([*map(vector, enrolments[model])], axis=0)))
        return [client(trial.model) @ vector(trial.utterance) for trial in trials]
