"""`picasso train`: corpora to a calibrated world model."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain

from picasso.batch.cache import Cache
from picasso.corpus import Corpus
from picasso.corpus.public import refuse_eval_speakers
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.formats.earlier import with_raw_voices
from picasso.parallel import Workers
from picasso.training.calibration.held_out import hold_out, of_passwords, speaker_keys, unheard
from picasso.training.calibration.measuring import Bench
from picasso.training.calibration.passwords import MIN_SPEAKERS, Start, calibrated
from picasso.training.extractor import Plan, train_extractor
from picasso.training.speech import crowd_of


def training_part(corpus: Corpus) -> Corpus:
    """The `train` split, or everything in a corpus that has no splits."""
    refuse_eval_speakers(corpus)
    if not any(utterance.split for utterance in corpus.values()):
        return corpus
    if not (part := corpus.select(split="train")):
        raise SettingError(f"{corpus.name}: has splits, but none named train; mark the speakers to train on")
    return part


def train_model(
    corpora: Sequence[Corpus],
    plan: Plan,
    *,
    base: WorldModel | None = None,
    unseen: Collection[str] = (),
    keep_held_out: bool = False,
    workers: Workers,
    cache: Cache,
) -> WorldModel:
    """Train without some speakers, calibrate on those, and then train on everyone with that calibration.

    With a `base`, its phones and networks are kept, and only ALISP units and words are learned. Its
    calibration is kept too, unless there are enough new speakers who repeat a text. The corpora named
    in `unseen` are held out whole, so the calibration meets words that the units have never heard.
    `keep_held_out` skips the last step, and leaves the held-out speakers free for experiments.
    """
    if base:
        base = with_raw_voices(base)
        plan = replace(
            plan, front_end=base.extractor.front_end, phone_gaussians=0, phone_steps=0, voice_steps=0
        )
    if plan.has_networks and not find_spec("torch"):
        raise SettingError(
            "the networks need PyTorch; install the `train` extra, or leave them out",
            settings=["no_networks"],
        )
    development = hold_out(of_passwords(unheard(corpora, base)) if base else corpora, unseen=unseen)
    held = speaker_keys(development)
    if base and len(held) < MIN_SPEAKERS:
        development, held = [], set()
        if base.extractor.best == "alisp":
            raise SettingError(
                "the base model has only ALISP units, and new ones need a new calibration; "
                f"give {2 * MIN_SPEAKERS} new speakers who each say a text three times",
                settings=["base"],
            )
    if not (base or development):
        raise SettingError(
            "calibration needs at least 8 speakers who each say a text three times; "
            "fill in the columns speaker and text, or build on a trained model",
            settings=["from_scratch"],
        )

    names = {utterance.speaker for corpus in development for utterance in corpus.values()}
    others = [part for corpus in corpora if (part := [u for u in corpus.values() if u.speaker not in names])]
    if not others:
        raise SettingError("no speech is left to train on; add a corpus that is not held out")

    extractor, back_ends = train_extractor(others, plan, base=base, workers=workers, cache=cache)
    speakers = tuple(sorted(speaker_keys(corpora).union(base.speakers if base else ())))
    held_out = tuple(sorted({*(base.held_out if base else ())} - speaker_keys(corpora)))
    if base and not development:
        # The calibration that is kept was not fitted for the new ALISP units, so they cannot be the default.
        default = extractor.best if base.calibration.transcriber == "alisp" else base.calibration.transcriber
        return WorldModel(
            extractor, replace(base.calibration, transcriber=default, extractor_id=""), speakers, held_out
        )
    start = Start.of(extractor, back_ends, base.calibration if base else None)
    calibration = calibrated(start, development, Bench(crowd_of(list(chain(*others))), workers, cache))
    if keep_held_out:
        return WorldModel(extractor, calibration, speakers, tuple(sorted({*held_out, *held})))
    everyone = [list(corpus.values()) for corpus in corpora]
    final, back_ends = train_extractor(everyone, plan, base=base, workers=workers, cache=cache)
    # There may have been too few speakers for voice networks before: the calibration knows nothing of those.
    return WorldModel(
        replace(final, voices={name: final.voices[name] for name in extractor.voices}),
        replace(calibration, back_ends={name: back_ends[name] for name in extractor.voices}),
        speakers,
        held_out,
    )
