"""A client's model, laid out for the kernels that measure takes against it."""

from collections.abc import Mapping

import numpy as np

from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.hmm import Alignment, Stack
from picasso.scoring.back_end import BackEnd, Voices
from picasso.scoring.distance import Distance
from picasso.scoring.phrase_check import PhraseCheck
from picasso.world import Extractor, Take


class Scorer:
    """Keep it to score many takes. Threads may share it."""

    def __init__(self, extractor: Extractor, model: ClientModel, back_ends: Mapping[str, BackEnd]) -> None:
        self.model, self.phrase = model, model.phrase
        prior, template = model.phrase.hmm(extractor), model.template
        count, _, width = prior.mixtures.means.shape
        sounds = extractor.sound_space.matrix.shape[1] if extractor.sound_space else extractor.states
        shapes = [np.shape(template.means.get(name, ())) for name in ("cepstra", "sounds")]
        if (
            [template.occupancy.shape, *shapes] != [(count,), (count, width), (count, sounds)]
            or len(model.cohort) != len(extractor.settings.enrolling.cohort_warps)
            or model.line.shape not in ((0,), (extractor.front_end.filters,))
            or not model.voices.keys() <= extractor.voices.keys()
        ):
            raise SettingError("a client's template, vectors and cohort must fit its phrase and extractor")
        self.voices = Voices(back_ends, [model.voices])
        self.stack = Stack([prior, *(each.hmm(prior) for each in (model.client, *model.cohort))])
        self.check_phrase, self.distance = PhraseCheck(model), Distance.of_cepstra(model, prior.mixtures)

    def align(self, take: Take) -> Alignment:
        """The client and the world along the world's path (a = 0). Raises `NoPathError`."""
        path = self.phrase.decode(take)
        world, client, *_ = self.stack.follow(take.frames.cepstra, path)
        return Alignment(path, client, world)
