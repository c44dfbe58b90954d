"""An answer against a client's word models: who says each word of the prompt, and whether it is that word."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from picasso.client.vectors import Vectors
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.networks.projection import unit_length
from picasso.numerics.logistic import Floats
from picasso.scoring.back_end import Placed, Voices
from picasso.scoring.fusion import Fusion, PromptFusion
from picasso.scoring.measurements import Evidence, tabulate
from picasso.scoring.scorer import Scorer
from picasso.scoring.spotting import spot
from picasso.world import Extractor, Take
from picasso.world.digits import meaning
from picasso.world.strings import Answer, Joined, Piece, Spelling, check_length, spelling_of

# What is measured of each word of an answer, with signs as in `Measurement`.
WORD_SIGNS = {
    "speaker": 1,  # this and the next are log ratios, from the calibration for passwords
    "phrase": 1,
    "speaker_lead": 1,  # over the client's other word that fits best
    "phrase_lead": 1,
    "possible": 1,  # 0 for a piece that is silent, or too short for the word
    "unexplained": -1,  # the share of the piece's speech that is no part of the word
    "surplus": -1,  # the seconds of speech in the piece beyond what the word usually takes
    "shortfall": -1,  # the share of that usual time which is missing
    "other_speech": -1,  # the seconds of loud speech that are left once the word is cut out of the piece
    "other_word": -1,  # how surely that is one of the client's words too, as a log ratio that stops at 0
    "added": -1,  # of the whole answer: how much better it fits if more digits may stand between its own
    "snr_db": 0,
}
WHOLE = "_whole"
# Added digits are sought within so many words of the strict path, so that time grows only as the prompt does.
_REACH = 5


def answer_signs(voices: Iterable[str]) -> dict[str, int]:
    """The same for `PromptFusion.summarise`.

    Under each voice's name there is the cosine between its mean vector over the answer's words and over the
    client's. With `WHOLE` after the name, it has heard the answer and the client's strings in one piece.
    """
    signs = WORD_SIGNS | {voice + suffix: 1 for voice in voices for suffix in ("", WHOLE)}
    return signs | {f"most_{name}": sign for name, sign in signs.items()} | {"words": 0, "every_word": 1}


def check_reads(fusion: PromptFusion, voices: Collection[str]) -> None:
    unknown = {*fusion.word.reads} - {*WORD_SIGNS, *voices} | {*fusion.answer.reads} - {*answer_signs(voices)}
    if unknown:
        raise SettingError(f"there is no measurement {min(unknown)!r} of an answer")


class Heard(NamedTuple):
    """An answer, word by word."""

    words: list[str]  # of the client's that mean what was asked, those that fit best
    pieces: list[Piece]
    evidence: dict[str, Floats]  # see `WORD_SIGNS`


class PromptScorer:
    """A client's word models laid out for scoring. Threads may share it."""

    def __init__(
        self,
        extractor: Extractor,
        scorers: Mapping[str, Scorer],
        strings: Mapping[str, Vectors],
        fusion: Fusion,
        evidence: type[Evidence],
    ) -> None:
        self.scorers, models = scorers, {word: scorer.model for word, scorer in scorers.items()}
        self._extractor, self._fusion, self._evidence = extractor, fusion, evidence
        self._hopeless = extractor.settings.cutting.hopeless
        self._words, self._meanings = list(models), np.array([meaning(word) for word in models])
        self._spellings = [spelling_of(extractor, model.phrase) for model in models.values()]
        (self._transcriber,) = {model.phrase.transcriber for model in models.values()}
        back_ends = {name: each.back_end for s in scorers.values() for name, each in s.voices.items()}
        # The client's whole strings have as much say as all the words.
        self._voices = Voices(
            back_ends, [each for model in models.values() for each in (model.voices, strings)]
        )
        self._weighed: WeakKeyDictionary[Take, tuple[NDArray, NDArray]] = WeakKeyDictionary()

    def knows(self, prompt: Sequence[str]) -> bool:
        return bool(prompt) and all(meaning(word) in self._meanings for word in prompt)

    def measure(self, answer: Answer, prompt: Sequence[str]) -> Heard:
        """Align the prompt's joined HMM once, and weigh each word on its own frames. Raises `NoPathError`."""
        if not self.knows(prompt):
            raise SettingError("the prompt has a word that the client never enrolled; draw another")
        check_length(answer, len(prompt))
        slots = [np.flatnonzero(self._meanings == meaning(word)) for word in prompt]
        spellings = [[self._spellings[number] for number in slot] for slot in slots]
        joined = Joined.of(self._extractor, self._transcriber, spellings)
        pieces, snr_db, words, rows = joined.cut(answer), answer.take.frames.snr_db, [], []
        takes = [piece.take for piece in pieces if len(piece.take.frames)]
        added = self._added(answer, spellings, joined)
        for slot, piece in zip(slots, pieces, strict=True):
            ratios, unexplained = self._weigh(piece.take, snr_db)
            best = slot[ratios[slot, 1].argmax()]
            rivals = np.delete(ratios, slot, axis=0)
            leads = ratios[best] - rivals.max(axis=0) if len(rivals) else (0.0, 0.0)
            usual = self.scorers[self._words[best]].model.usual_frames
            lengths = max(piece.heard - usual, 0) / FRAMES_PER_SECOND, max(1 - piece.heard / usual, 0)
            others = (
                self._beside(self.scorers[self._words[best]], piece.take, snr_db)
                if ratios[best, 1] > self._hopeless
                else (0, 0)
            )
            possible = ratios[best, 1] > self._hopeless
            rows.append(
                [*ratios[best], *leads, possible, unexplained[best], *lengths, *others, added, snr_db]
            )
            words.append(self._words[best])
        evidence = dict(zip(WORD_SIGNS, np.array(rows, np.float64).T, strict=True))
        for name, voice in self._extractor.voices.items():
            # An outside network makes little of single digits, and is slow.
            evidence[name] = np.full(len(rows), 0.0 if voice.needs_audio else self._likeness(name, takes))
            evidence[name + WHOLE] = np.full(len(rows), self._voices.cosine(name, answer.take))
        return Heard(words, pieces, evidence)

    def _likeness(self, voice: str, takes: Sequence[Take]) -> float:
        words = [scorer.voices[voice] for scorer in self.scorers.values() if voice in scorer.voices]
        heard = [each for take in takes if words and (each := Placed.take(words[0].back_end, voice, take))]
        if not heard:
            return 0.0
        ours, theirs = (
            unit_length(np.mean([each.place for each in side], axis=0)) for side in (words, heard)
        )
        return float(ours @ theirs)

    def _added(self, answer: Answer, spellings: Sequence[Sequence[Spelling]], joined: Joined) -> float:
        """On a log scale, what a path gains if any of the client's words may also stand in each gap."""
        extra = [*self._spellings, ()]
        slots = [extra, *(each for slot in spellings for each in (slot, extra))]
        strict = joined.phrase.decode(answer.whole).log_likelihood
        near = 2 * np.maximum.accumulate(joined.words_on(answer.whole)) + 1
        loose = Joined.of(self._extractor, self._transcriber, slots).fit_near(
            answer.whole, near, 2 * _REACH + 1
        )
        return math.log1p(max(loose - strict, 0))

    def _beside(self, scorer: Scorer, take: Take, snr_db: float) -> tuple[float, float]:
        """`other_speech` and `other_word`."""
        found = spot(scorer, take)
        if found.dropped is None or not found.rivals:
            return 0.0, 0.0
        ratios = self._weigh(take.without(~found.dropped & take.frames.speech), snr_db)[0]
        return sum(found.rivals), float(np.logaddexp(0, ratios[:, 1].max()))

    def _weigh(self, take: Take, snr_db: float) -> tuple[NDArray, NDArray]:
        """For each word: the speaker's and the phrase's ratio (W, 2), and the unexplained share (W,)."""
        if take not in self._weighed:
            trials: list[Evidence | None] = [None] * len(self.scorers)
            for number, scorer in enumerate(self.scorers.values() if len(take.frames) else ()):
                with suppress(NoPathError):
                    trials[number] = evidence = self._evidence(scorer, take, whole=True)
                    evidence["snr_db"] = snr_db  # a piece has too little pause to tell
            table = tabulate(trials, (*self._fusion.reads, "unexplained"))
            ratios = np.maximum(np.column_stack(self._fusion(table)[1:]), self._hopeless)
            self._weighed[take] = ratios, np.nan_to_num(table["unexplained"], nan=1)
        return self._weighed[take]
