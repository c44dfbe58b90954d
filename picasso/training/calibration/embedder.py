"""Adds an outside speaker network to a world model's evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE, Recording, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache
from picasso.corpus import Corpus, Utterance
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.formats.earlier import with_raw_voices
from picasso.networks.embedder import WeSpeaker
from picasso.networks.projection import Projection, discriminant
from picasso.parallel import Workers
from picasso.progress import track
from picasso.scoring import BackEnd, Check, Regression
from picasso.training.calibration.conditions import conditions
from picasso.training.calibration.fitting import fit_speaker, voice_measures
from picasso.training.calibration.held_out import hold_out, of_passwords
from picasso.training.calibration.passwords import in_proportion, measure_conditions, pool
from picasso.training.extractor import MIN_VOICES
from picasso.training.model import MIN_SPEAKERS_TO_RECALIBRATE, speaker_keys, unheard
from picasso.training.speech import crowd_of, seeded
from picasso.world import Extractor, Take
from picasso.world.voices import SampleVoice

NAME = "embedding"
# The network's space is fitted on this many takes of a speaker, each cut to the length of a long password.
TAKES, SECONDS, DIMENSIONS = 8, 3, 128
# These come from networks that learned to tell the training speakers apart, and so flatter them.
LEARNED = ("voice_ratio", "voice", "crowding", "steadiness")


def add_embedder(
    base: WorldModel, embedder: WeSpeaker, corpora: Sequence[Corpus], *, workers: Workers, cache: Cache
) -> WorldModel:
    """The voice's ratio becomes the mean of two: the base's, and a new one that also reads `embedder`.

    The new one is fitted on speakers whom the base has never heard. If those are too few, it is fitted
    on others, and then reads nothing that the base's voice networks give.
    """
    base = with_raw_voices(base)
    if any(voice.needs_audio for voice in base.extractor.voices.values()):
        raise SettingError("the base model has an outside network already; use another", settings=["base"])
    measures, name = (
        list(voice_measures(base.calibration.back_ends | {NAME: BackEnd()})),
        base.calibration.transcriber,
    )
    development = hold_out(of_passwords(unheard(corpora, base)))
    if len(speaker_keys(development)) < MIN_SPEAKERS_TO_RECALIBRATE:
        development, measures = (
            hold_out(of_passwords(corpora)),
            [each for each in measures if each not in LEARNED],
        )
    if len(held := speaker_keys(development)) < MIN_SPEAKERS_TO_RECALIBRATE:
        raise SettingError(
            "an outside network is calibrated on 16 or more speakers who each say a text three times"
        )

    # A network is only trusted with the band in which it was calibrated.
    wide = all(next(iter(corpus.values())).load().wide is not None for corpus in development)
    voice = SampleVoice(embedder if wide else replace(embedder, rate=RATE))
    extractor = replace(base.extractor, voices=base.extractor.voices | {NAME: voice})
    others = defaultdict(list)
    for corpus in corpora:
        for utterance in corpus.values():
            if utterance.speaker and (key := f"{corpus.name}/{utterance.speaker}") not in held:
                others[key].append(utterance)
    crowd = crowd_of([utterance for corpus in corpora for utterance in corpus.values()])
    heard = track(
        workers.map(_vectors, (extractor, crowd), others.values()), "voice space", total=len(others)
    )
    back_ends = base.calibration.back_ends | {NAME: BackEnd(_space([each for each in heard if len(each)]))}

    start = Regression.blank(tuple(measures), axes=base.calibration.fusion(name).speaker.axes)
    trials = [condition for corpus in development for condition in conditions(corpus, wrong_phrases=False)]
    measured = measure_conditions(
        extractor,
        back_ends,
        in_proportion(trials),
        start.reads,
        [name],
        crowd=crowd,
        workers=workers,
        cache=cache,
    )
    (added,) = fit_speaker(start, *pool(measured, name)).checks
    passwords = {
        name: replace(
            each, speaker=replace(each.speaker, checks=tuple(_mean(c, added) for c in each.speaker.checks))
        )
        for name, each in base.calibration.passwords.items()
    }
    calibration = replace(base.calibration, passwords=passwords, back_ends=back_ends, extractor_id="")
    return WorldModel(extractor, calibration, tuple(sorted({*base.speakers, *speaker_keys(corpora)})))


def _vectors(shared: tuple[Extractor, Samples], utterances: Sequence[Utterance]) -> NDArray[np.float32]:
    """(N, E): some of one speaker's takes, as recorded and over another call."""
    (extractor, crowd), rng, takes = shared, seeded(utterances[0].id), []
    for index in rng.permutation(len(utterances))[:TAKES]:
        recording = utterances[index].load().part(0, SECONDS * RATE)
        called = Recording(simulate.another_call(recording.samples, crowd, rng))
        takes += [Take.of(extractor, recording), Take.of(extractor, called)]
    return np.array([take.vector(NAME) for take in takes if len(take.frames)])


def _space(voices: Sequence[NDArray[np.float32]]) -> Projection | None:
    """Linear discriminants if there are enough speakers, and otherwise the vectors less their mean."""
    if not voices:
        return None
    mean = (vectors := np.concatenate(voices)).mean(axis=0)
    if len(voices) < MIN_VOICES:
        return Projection(mean, np.eye(len(mean), dtype=np.float32))
    within = np.concatenate([each - each.mean(axis=0) for each in voices])
    return Projection(mean, discriminant(vectors - mean, within, DIMENSIONS))


def _mean(*checks: Check) -> Check:
    names = tuple(dict.fromkeys(name for check in checks for name in check.measures))
    weights = np.zeros((len(names) + 1, checks[0].weights.shape[1]))
    for check in checks:
        weights[[*map(names.index, check.measures), -1]] += check.weights / len(checks)
    return Check(names, weights)
