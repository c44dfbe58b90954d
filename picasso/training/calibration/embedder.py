"""Adds an outside speaker network to a world model: its voices, their back ends, and their weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Corpus, Utterance
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.formats.earlier import with_raw_voices
from picasso.networks.embedder import Embedder
from picasso.networks.projection import Projection
from picasso.parallel import Workers
from picasso.scoring.back_end import BackEnd
from picasso.training.calibration.held_out import hold_out, of_passwords, speaker_key, speaker_keys, unheard
from picasso.training.calibration.measuring import Bench
from picasso.training.calibration.passwords import MIN_SPEAKERS, Start, calibrated
from picasso.training.speech import crowd_of, seeded
from picasso.world import Extractor, Take
from picasso.world.voices import SampleVoice, WideVoice

# What `train --embedder` uses if it is given no corpus.
PUBLIC_CORPORA = ("telephone", "words", "commands", "digits-ar", "an4")
NARROW, WIDE = "embedding", "wide_embedding"
# The back ends are fitted on this many takes of a corpus, each cut to the length of a long password.
TAKES, SECONDS = 400, 2.5
# A back end takes out the mean and evens out the directions, by this shrinkage, if it has so many takes.
SHRINKAGE, MIN_TAKES = 3.0, 400

_Vectors = tuple[dict[str, NDArray[np.float32]], ...]  # for each utterance, by voice


def add_embedder(
    base: WorldModel, embedder: Embedder, corpora: Sequence[Corpus], *, workers: Workers, cache: Cache
) -> WorldModel:
    """The weights are fitted on speakers new to the base's networks, and the back ends on the others."""
    base = with_raw_voices(base)
    if any(voice.needs_audio for voice in base.extractor.voices.values()):
        raise SettingError("the base model has an outside network already; use another", settings=["base"])
    held = speaker_keys(hold_out(unheard(corpora, base))) | (speaker_keys(corpora) & {*base.held_out})
    development = [Corpus(c.name, (u for u in c.values() if speaker_key(c, u) in held)) for c in corpora]
    if len(speaker_keys(of_passwords(development))) < MIN_SPEAKERS:
        raise SettingError(
            f"an outside network is calibrated on {2 * MIN_SPEAKERS} or more speakers who each say a text "
            "three times, and whom the base's networks never heard; add some, or name no corpus"
        )
    bench = Bench(crowd_of([u for corpus in corpora for u in corpus.values()]), workers, cache)
    voices = base.extractor.voices | {NARROW: SampleVoice(replace(embedder, rate=RATE), with_pauses=True)}
    extractor = replace(
        base.extractor, voices=voices | {WIDE: WideVoice(NARROW)} if embedder.rate > RATE else voices
    )
    others = [_sample([u for u in c.values() if speaker_key(c, u) not in held]) for c in corpora]
    back_ends = base.calibration.back_ends | _back_ends(extractor, list(chain(*others)), bench)
    if WIDE not in back_ends:
        extractor = replace(extractor, voices=voices)
    old = base.calibration
    start = Start(extractor, back_ends, {old.transcriber: old.fusion(old.transcriber)}, old, NARROW)
    calibration = calibrated(start, list(filter(None, development)), bench)
    # A network is only trusted with a band in which it was calibrated.
    if not calibration.back_ends[NARROW].stand_in:
        extractor = replace(extractor, voices=voices)
        calibration = replace(calibration, back_ends={name: back_ends[name] for name in voices})
    speakers = tuple(sorted({*base.speakers, *speaker_keys(corpora)}))
    return WorldModel(extractor, calibration, speakers, tuple(sorted({*base.held_out, *held})))


def _sample(utterances: Sequence[Utterance]) -> list[Utterance]:
    """`TAKES` at most, spread over the speakers."""
    turns = Counter[str]()

    def turn(utterance: Utterance) -> int:
        turns[utterance.speaker] += 1
        return turns[utterance.speaker]

    return sorted(sorted(utterances, key=lambda u: seeded(u.id).random()), key=turn)[:TAKES]


def _back_ends(extractor: Extractor, speech: Sequence[Utterance], bench: Bench) -> dict[str, BackEnd]:
    """The wide band gets one only if some of the speech has it."""
    shared = extractor, bench.cache, digest(extractor)
    heard = list(bench.workers.batched(_fetch, shared, speech, "back ends", size=100))
    back_ends = {NARROW: BackEnd()}
    for name in NARROW, WIDE:
        if len(raw := np.array([vectors[name] for vectors in heard if name in vectors])):
            space = Projection.principal(raw, width := raw.shape[1], shrinkage=SHRINKAGE)
            centring = replace(space, matrix=np.eye(width, dtype=np.float32))
            back_ends[name] = BackEnd(space if len(raw) >= MIN_TAKES else centring)
    return back_ends


def _fetch(shared: tuple[Extractor, Cache, str], speech: Sequence[Utterance]) -> _Vectors:
    extractor, cache, key = shared
    key = digest(key, list(map(identity, speech)))
    return cache.fetch("outside-vectors", key, _Vectors, partial(_vectors, extractor, speech))


def _vectors(extractor: Extractor, speech: Sequence[Utterance]) -> _Vectors:
    names = [name for name in (NARROW, WIDE) if name in extractor.voices]
    takes = (Take.of(extractor, each.load().part(0, int(SECONDS * RATE))) for each in speech)
    return tuple({n: v for n in names if t.has_speech and (v := t.vector(n)) is not None} for t in takes)
