"""The three kinds of unit. Each function chooses an inventory, and gives examples to train it on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames, runs
from picasso.training.speech import Spoken
from picasso.training.units.estimation import Example, blank_units, spread_evenly
from picasso.world.extractor import Lexicon
from picasso.world.pronunciation import pronounce, transcript_words
from picasso.world.units import GARBAGE, PAUSE, Units, phrase_graph

STATES = 3  # of a phone or an ALISP unit
FRAMES_A_WORD_STATE = 4.5
# An equal share of the time is a fair first guess only for an utterance of at most this many words.
SHORT_UTTERANCE = 12
MAX_WORDS = 200
# The least length of a spectrally stable segment, in frames.
MIN_SEGMENT = 5

Inventory = tuple[Units, list[Example]]


def phones(speech: Sequence[Spoken], lexicon: Lexicon) -> Inventory | None:
    """The phones of the transcripts. A few words with no pronunciation may stand in a text, as garbage."""
    texts = {spoken.text: transcript_words(spoken.text) for spoken in speech}
    spellings = {word: pronounce(word, lexicon) for words in texts.values() for word in words}
    usable = {
        text for text, words in texts.items() if sum(bool(spellings[w]) for w in words) > 0.8 * len(words)
    }
    # Phones learned from a small part of the speech, such as its loan words, would not describe the rest.
    if 2 * sum(spoken.text in usable for spoken in speech) < len(speech):
        return None
    names = sorted(
        {name for text in usable for word in texts[text] for each in spellings[word] for name in each}
    )
    return _transcribed([s for s in speech if s.text in usable], dict.fromkeys(names, STATES), spellings)


def words(
    speech: Sequence[Spoken],
    *,
    min_takes: int = 30,
    min_speakers: int = 3,
    frames_a_state: float = FRAMES_A_WORD_STATE,
) -> Inventory | None:
    """One HMM for each word that is said often enough in short utterances. No lexicon is needed."""
    short = [(spoken, transcript_words(spoken.text)) for spoken in speech]
    short = [(spoken, said) for spoken, said in short if 0 < len(said) <= SHORT_UTTERANCE]
    heard = defaultdict(list)
    for spoken, said in short:
        for word in said:
            heard[word].append((spoken.speaker, np.count_nonzero(spoken.frames.speech) / len(said)))
    lengths = {
        word: int(np.clip(np.median([frames for _, frames in takes]) / frames_a_state, STATES, 40))
        for word, takes in sorted(heard.items(), key=lambda entry: (-len(entry[1]), entry[0]))[:MAX_WORDS]
        if len(takes) >= min_takes and len({speaker for speaker, _ in takes}) >= min_speakers
    }
    covered = [spoken for spoken, said in short if 2 * sum(word in lengths for word in said) > len(said)]
    return _transcribed(covered, lengths, {word: ((word,),) for word in lengths}) if covered else None


def alisp(speech: Sequence[Spoken], *, count: int = 48) -> Inventory:
    """Units found without any text: spectrally stable segments, clustered by how they begin, hold and end."""
    from sklearn.cluster import MiniBatchKMeans

    blank = blank_units({f"u{number:02}": STATES for number in range(count)}, [s.frames for s in speech])
    deviations = np.sqrt(blank.mixtures.variances[0, 0])
    segments = [_stable_segments(spoken.frames) for spoken in speech]
    # The lowest cepstra tell the sound, and the higher ones mostly the voice.
    shapes = [
        np.concatenate(
            [part.mean(axis=0) for part in np.array_split(spoken.frames.cepstra[a:b, :10], STATES)]
        )
        / np.tile(np.sqrt(deviations[:10]), STATES)
        for spoken, found in zip(speech, segments, strict=True)
        for a, b in found
    ]
    if len(shapes) < 5 * count:
        raise SettingError(f"there is too little speech to find {count} units; give at least a minute")
    clusters = iter(MiniBatchKMeans(count, random_state=0, n_init=3).fit_predict(np.array(shapes)))
    examples = []
    for spoken, found in zip(speech, segments, strict=True):
        guess = np.full(len(spoken.frames), PAUSE, np.int32)
        for a, b in found:
            guess[a:b] = blank.states(GARBAGE + 1 + next(clusters)).start + np.arange(b - a) * STATES // (
                b - a
            )
        examples.append(Example(spoken.frames, spoken.copies, None, guess))
    return blank, examples


def _stable_segments(frames: Frames) -> list[tuple[int, int]]:
    """Speech, cut where its spectrum changes fastest."""
    padded = np.pad(frames.cepstra[:, :10], ((2, 2), (0, 0)), "edge")
    change = np.linalg.norm(padded[4:] + padded[3:-1] - padded[1:-3] - padded[:-4], axis=1)
    return [part for start, end in runs(frames.speech).tolist() for part in _cut(change, start, end)]


def _cut(change: NDArray, start: int, end: int) -> list[tuple[int, int]]:
    cuts = [start]
    for frame in range(start + MIN_SEGMENT, end - MIN_SEGMENT + 1):
        if frame - cuts[-1] >= MIN_SEGMENT and change[frame] >= change[frame - 2 : frame + 3].max():
            cuts.append(frame)
    return list(zip(cuts, [*cuts[1:], end], strict=True))


def _transcribed(speech: Sequence[Spoken], lengths: dict[str, int], spellings: Lexicon) -> Inventory:
    blank = blank_units(lengths, [spoken.frames for spoken in speech])
    slots = {
        text: [
            [[blank.numbers[name] for name in each] for each in spellings.get(word, ())] or [[GARBAGE]]
            for word in transcript_words(text)
        ]
        for text in {spoken.text for spoken in speech}
    }
    graphs = {text: phrase_graph(said) for text, said in slots.items()}
    longest = max(SHORT_UTTERANCE, np.median([len(slots[spoken.text]) for spoken in speech]))
    examples = []
    for spoken in speech:
        said = slots[spoken.text]
        states = [state for slot in said for unit in slot[0] for state in blank.states(unit)]
        guess = spread_evenly(spoken.frames, states) if len(said) <= longest else None
        examples.append(Example(spoken.frames, spoken.copies, graphs[spoken.text], guess))
    return blank, examples
