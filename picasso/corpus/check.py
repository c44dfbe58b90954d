"""What is wrong with a corpus, found before an experiment trusts it."""

import difflib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from picasso.corpus.utterance import Utterance
from picasso.errors import PicassoError
from picasso.progress import track

if TYPE_CHECKING:
    from picasso.audio import Recording

SILENT_PEAK = 10 ** (-70 / 20)  # about 10 steps of 16-bit audio: dither and idle lines stay below it
# A text that occurs once is suspect if nearly all takes have one of the texts that occur this often.
_COMMON_COUNT, _COMMON_SHARE = 4, 0.9
_MOST_HINTS = 100  # texts that are offered as the one that was meant
_GROUP = 30  # a speaker's takes of one text that are screened together, as `enroll` screens them


class Problem(NamedTuple):
    utterance: str
    kind: str  # missing, unreadable, silent, duplicate, copy, conflict or rare-text
    detail: str


def check_corpus(utterances: Iterable[Utterance]) -> Iterator[Problem]:
    """Decode every take, and yield the problems in the takes' order.

    A duplicate has equal samples, and a copy is the same recording after a codec, a gain or a trim. A
    conflict is a speaker in two splits or genders. A rare text occurs once among many repeats.
    """
    takes = list(utterances)
    order = {take.id: index for index, take in enumerate(takes)}
    problems = [*_conflicts(takes), *_rare_texts(takes), *_audio_problems(takes)]
    yield from sorted(problems, key=lambda problem: order[problem.utterance])


def _conflicts(takes: Sequence[Utterance]) -> Iterator[Problem]:
    labels: dict[tuple[str, str], list[str]] = {}
    for take in takes:
        for column, value in (("split", take.split), ("gender", take.gender)):
            values = labels.setdefault((take.speaker, column), [])
            if take.speaker and value and value not in values:
                values.append(value)
                if len(values) > 1:
                    detail = f"{take.speaker!r} has the {column} {value!r} here, and {values[0]!r} before"
                    yield Problem(take.id, "conflict", detail)


def _rare_texts(takes: Sequence[Utterance]) -> Iterator[Problem]:
    texts = {take.id: take.phrase for take in takes if take.text}
    counts = Counter(texts.values())
    common = [text for text, count in counts.most_common() if count >= _COMMON_COUNT]
    others = len(texts) - sum(counts[text] for text in common)
    if not common or others > max(1, (1 - _COMMON_SHARE) * len(texts)):
        return
    for name, text in texts.items():
        if counts[text] == 1:
            meant = difflib.get_close_matches(text, common[:_MOST_HINTS], n=1)
            hint = f"; {meant[0]!r} occurs {counts[meant[0]]} times" if meant else ""
            yield Problem(name, "rare-text", f"no other take has the text {text!r}{hint}")


def _audio_problems(takes: Sequence[Utterance]) -> Iterator[Problem]:
    """Each take is screened with its speaker's others of that text, and then with its nearest of all."""
    from picasso.corpus.copies import confirmed_copies, signature, suspects

    signatures, digests, copies = {}, {}, dict[int, int]()
    for group in track(_groups(takes), "Checking"):
        speech: dict[int, Recording] = {}
        for index in group:
            if isinstance(heard := _listen(takes[index]), Problem):
                yield heard
                continue
            digests[index] = heard.digest
            # Two machines or two loudspeakers can sound more alike than two takes ever do.
            if not takes[index].columns.get("sound"):
                speech[index], signatures[index] = heard, signature(heard.samples)
        copies |= confirmed_copies(speech)

    firsts: dict[bytes, int] = {}
    for index in sorted(digests):
        if (first := firsts.setdefault(digests[index], index)) != index:
            copies.pop(index, None)
            signatures.pop(index, None)
            yield Problem(takes[index].id, "duplicate", f"the same audio as {takes[first].id!r}")
    for later, earlier in track(suspects(signatures), "Comparing"):
        if later not in copies:
            copies |= confirmed_copies({index: takes[index].load() for index in (earlier, later)})
    for later, earlier in copies.items():
        yield Problem(takes[later].id, "copy", f"the same recording as {takes[earlier].id!r}")


def _groups(takes: Sequence[Utterance]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, take in enumerate(takes):
        groups[(take.speaker, take.phrase) if take.speaker and take.text else index].append(index)
    return [
        group[start : start + _GROUP] for group in groups.values() for start in range(0, len(group), _GROUP)
    ]


def _listen(take: Utterance) -> "Recording | Problem":
    try:
        recording = take.load()
    except PicassoError as error:
        if not os.path.lexists(take.path):
            return Problem(take.id, "missing", f"no file {take.path}")
        return Problem(take.id, "unreadable", str(error))
    if abs(recording.samples).max(initial=0) < SILENT_PEAK:
        return Problem(take.id, "silent", f"nothing above -70 dBFS in {recording.seconds:.2f} s")
    return recording
