"""How much of a sound a remembered track explains, and whether that is the voice or the line."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.layout import Kept
from picasso.audio.fingerprints.movement_search import TOLL, best_path, best_scores
from picasso.audio.fingerprints.movements import WORD_FRAMES, Movements, Track
from picasso.audio.fingerprints.verdict import Verdict

# The thresholds were chosen on `train` speakers: see recipes/replay.
# The score in bits that two takes hardly reach: a base, and more for each word of the shorter, up to a cap.
_BASE, _PER_WORD, _CAP = 100, 1.8, 200
# A replay scores so many times that. Then, the shares that count as the whole of a sound, and as all of it.
_SURE, _WHOLE, _ENTIRE = 2.0, 0.8, 0.92
# What explains less of the power than this lies behind the voice.
_PART = 0.15
# Two tracks share a sound from this strength on. It is below 1, since a track has only every second frame.
_SHARED = 0.8
# The best few alignments are traced.
_TRACED = 5


class Alignment(NamedTuple):
    strength: float  # the score, as a multiple of what two takes hardly reach
    explained: NDArray[np.bool_]  # for each of the sound's frames, whether the word that starts there is
    share: float  # of the sound's power that is explained
    used: float  # the share of the track's loud words that explain it

    @property
    def is_replay(self) -> bool:
        return self.strength > _SURE and self.share > _WHOLE

    @property
    def is_entire(self) -> bool:
        """Whether neither side has anything loud of its own, as two takes after one long echo would."""
        return self.strength > _SURE and min(self.share, self.used) > _ENTIRE

    @property
    def is_partial(self) -> bool:
        return max(self.share, self.used) <= _WHOLE

    @property
    def is_suspect(self) -> bool:
        return self.strength > 1 and self.share > _PART


class Aligned(NamedTuple):
    stretch: int
    track: Track
    warp: int
    alignment: Alignment


def best_alignments(sound: Movements, kept: Kept, chosen: NDArray) -> list[Aligned]:
    """With the few of the chosen stretches that fit better than most other takes would, the best first."""
    bounds, found = kept.track_bounds, []
    scores = best_scores(kept.tracks.words, bounds[chosen], bounds[chosen + 1], sound.words)
    for index in np.argsort(-scores.max(axis=1))[:_TRACED]:
        if scores[index].max() > _BASE:
            track, warp = kept.track(chosen[index]), int(scores[index].argmax())
            found.append(Aligned(int(chosen[index]), track, warp, align(sound, track, warp)))
    return found


def judge_movements(sound: Movements, found: list[Aligned]) -> Verdict:
    if any(each.alignment.is_replay for each in found):
        return Verdict.REPLAYED
    heard = any(_is_the_voice(sound, each, found) for each in found if each.alignment.is_suspect)
    return Verdict.DOUBTFUL if heard else Verdict.FRESH


def align(sound: Movements, track: Track, warp: int = 0) -> Alignment:
    score, path = best_path(track.words, sound.words[warp])
    differing = np.bitwise_count(track.words ^ sound.words[warp, path])
    agreeing = (path >= 0) & (track.words > 0) & (differing < (64 - TOLL) / 2)
    # A word explains the frames on both sides of its own, up to those of the next words.
    around = path[agreeing, None] + np.arange(-WORD_FRAMES // 2, WORD_FRAMES // 2 + 1)
    explained = np.zeros(len(sound.powers), bool)
    explained[np.clip(around, 0, len(explained) - 1)] = True
    usual = min(_BASE + _PER_WORD * min(len(path), len(explained) / WORD_FRAMES), _CAP)
    share = sound.powers[explained].sum() / (sound.powers.sum() + 1e-30)
    used = agreeing[track.loud].sum() / max(int(track.loud.sum()), 1)
    return Alignment(score / usual, explained, float(share), float(used))


def line_sound(one: Track, other: Track) -> NDArray[np.bool_]:
    """The words of one track that it shares with a different take. They are the line's, such as an echo."""
    if not len(one.words):
        return one.loud
    shared = align(Movements.from_track(one), other)
    is_copy = shared.share > _WHOLE
    return shared.explained[::WORD_FRAMES] & (shared.strength > _SHARED and not is_copy)


def _is_the_voice(sound: Movements, one: Aligned, found: list[Aligned]) -> bool:
    """Beside a sound of the line's, the rest of a track must match beyond doubt."""
    line = np.any([line_sound(one.track, other.track) for other in found], axis=0)
    if not line.any():
        return True
    rest = align(sound, Track(one.track.words * ~line, one.track.loud), one.warp)
    return rest.is_suspect and rest.strength > _SURE
