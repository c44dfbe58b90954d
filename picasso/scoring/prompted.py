"""An answer against a client's word models: who says each word of the prompt, and whether it is that word."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.scoring.calibration import Calibration
from picasso.scoring.evidence import Evidence, column
from picasso.scoring.scorer import Scorer
from picasso.world import Take, World
from picasso.world.projection import unit_length
from picasso.world.prompt import Answer, Joined, Piece, meaning, spelling_of

# The ratio of a piece that cannot be the word at all, being silent or too short for it.
HOPELESS = -20.0


class WordEvidence(NamedTuple):
    """One word of an answer. The first four are log ratios, from the calibration for passwords."""

    speaker: float
    phrase: float
    speaker_lead: float  # over the client's other word that fits best
    phrase_lead: float
    unexplained: float  # the share of the piece's speech that is no part of the word
    surplus: float  # the seconds of speech in the piece beyond what the word usually takes
    shortfall: float  # the share of that usual time which is missing
    # These are of the whole answer.
    voice: float  # the cosine between the mean voice vectors of its words and of all the client's
    snr_db: float


class Heard(NamedTuple):
    word: str  # of the client's that mean what was asked, the one that fits best
    piece: Piece
    evidence: WordEvidence


class PromptScorer:
    """A client's word models laid out for scoring. Threads may share it."""

    def __init__(self, world: World, models: Mapping[str, ClientModel], calibration: Calibration) -> None:
        self.scorers = {word: Scorer(world, model) for word, model in models.items()}
        self._world, self._calibration = world, calibration
        self._words, self._meanings = list(models), np.array([meaning(word) for word in models])
        self._spellings = [spelling_of(world, model.phrase) for model in models.values()]
        (self._transcriber,) = {model.phrase.transcriber for model in models.values()}
        self._voice = unit_length(np.mean([model.voice for model in models.values()], axis=0))
        self._weighed: WeakKeyDictionary[Take, tuple[NDArray, NDArray]] = WeakKeyDictionary()

    def knows(self, prompt: Sequence[str]) -> bool:
        return bool(prompt) and all(meaning(word) in self._meanings for word in prompt)

    def measure(self, answer: Answer, prompt: Sequence[str]) -> list[Heard]:
        """Align the prompt's joined HMM once, and weigh each word on its own frames. Raises `NoPathError`."""
        if not self.knows(prompt):
            raise SettingError("the prompt has a word that the client never enrolled; draw another")
        slots = [np.flatnonzero(self._meanings == meaning(word)) for word in prompt]
        spellings = [[self._spellings[number] for number in slot] for slot in slots]
        pieces = Joined.of(self._world, self._transcriber, spellings).cut(answer)
        snr_db, heard = answer.take.frames.snr_db, []
        voices = [piece.take.voice for piece in pieces if len(piece.take.frames)]
        voice = float(unit_length(np.mean(voices, axis=0)) @ self._voice) if voices else 0.0
        for slot, piece in zip(slots, pieces, strict=True):
            ratios, unexplained = self._weigh(piece.take, snr_db)
            best = slot[ratios[slot, 1].argmax()]
            rivals = np.delete(ratios, slot, axis=0)
            leads = ratios[best] - rivals.max(axis=0) if len(rivals) else (0.0, 0.0)
            usual = self.scorers[self._words[best]].model.usual_frames
            surplus, shortfall = (
                max(piece.heard - usual, 0) / FRAMES_PER_SECOND,
                max(1 - piece.heard / usual, 0),
            )
            evidence = WordEvidence._make(
                [*ratios[best], *leads, unexplained[best], surplus, shortfall, voice, snr_db]
            )
            heard.append(Heard(self._words[best], piece, evidence))
        return heard

    def _weigh(self, take: Take, snr_db: float) -> tuple[NDArray, NDArray]:
        """For each word: the speaker's and the phrase's ratio (W, 2), and the unexplained share (W,)."""
        if take not in self._weighed:
            rows = np.full((len(self.scorers), len(Evidence._fields)), np.nan)
            for number, scorer in enumerate(self.scorers.values() if len(take.frames) else ()):
                with suppress(NoPathError):
                    rows[number] = scorer.measure(take)._replace(snr_db=snr_db)
            llr = self._calibration(rows)
            ratios = np.maximum(np.column_stack([llr.speaker, llr.phrase]), HOPELESS)
            self._weighed[take] = ratios, np.nan_to_num(rows[:, column("unexplained")], nan=1)
        return self._weighed[take]
