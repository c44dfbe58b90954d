"""The phone state of each frame of the examples, from its transcripts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.features import FrontEnd
from picasso.parallel import Workers, batches
from picasso.progress import track
from picasso.training.networks.examples import Examples, Talker
from picasso.training.units.estimation import Example, align_examples, carry_over
from picasso.world import GARBAGE, Lexicon, Units
from picasso.world.pronunciation import spellings_of, transcript_words
from picasso.world.units import phrase_graph

UNKNOWN = -1
Task = Sequence[tuple[Utterance, NDArray[np.float32]]]  # each with the times that need a label


def label_phones(
    examples: Examples,
    voices: Sequence[Talker],
    front_end: FrontEnd,
    phones: Units,
    lexicon: Lexicon,
    *,
    workers: Workers,
    cache: Cache,
) -> NDArray[np.int16]:
    """(N,). An utterance is aligned once, as it was recorded, for all its speeds."""
    spans, starts = defaultdict(list), examples.starts
    for passage, (voice, place, _) in enumerate(examples.passages):
        if (utterance := voices[voice].utterances[place]).text:
            spans[utterance].append(np.arange(starts[passage], starts[passage + 1]))
    rows = [(utterance, np.concatenate(each)) for utterance, each in spans.items()]
    parts = [rows[part] for part in batches(len(rows), 1000)]
    tasks = ([(utterance, examples.times[at]) for utterance, at in part] for part in parts)
    results = workers.map(_fetch, (front_end, phones, lexicon, cache), tasks)
    labels = np.full(len(examples.times), UNKNOWN, np.int16)
    for part, found in zip(parts, track(results, "phone labels", total=len(parts)), strict=True):
        labels[np.concatenate([at for _, at in part])] = found
    return labels


def _fetch(shared: tuple[FrontEnd, Units, Lexicon, Cache], task: Task) -> NDArray[np.int16]:
    *how, cache = shared
    key = digest(how, [(identity(utterance), utterance.text, times) for utterance, times in task])
    return cache.fetch("labels", key, np.ndarray, partial(_label, task, *shared[:3]))


def _label(task: Task, front_end: FrontEnd, phones: Units, lexicon: Lexicon) -> NDArray[np.int16]:
    found = []
    for utterance, times in task:
        found.append(labels := np.full(len(times), UNKNOWN, np.int16))
        slots = [spellings_of(word, phones, lexicon) for word in transcript_words(utterance.text)]
        if sum(map(bool, slots)) <= 0.8 * len(slots):
            continue
        frames = front_end.analyse(utterance.load().samples)
        graph = phrase_graph([slot or [(GARBAGE,)] for slot in slots])
        if (
            len(frames)
            and (states := align_examples(phones, [Example(frames, (), graph, None)])[0]) is not None
        ):
            # Garbage among the phones is speech that the transcript missed. The network's is no speech.
            labels[:] = carry_over(np.where(states == GARBAGE, UNKNOWN, states), frames, times)
    return np.concatenate(found)
