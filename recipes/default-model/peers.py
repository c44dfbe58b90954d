"""A plain GMM-UBM, for the same trials."""

from collections import defaultdict
from functools import cache

import numpy as np

from picasso.features import FrontEnd
from picasso.hmm import Mixtures, emissions, moments_along, train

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
