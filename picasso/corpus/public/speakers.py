"""Who is who in the public sources, and the rule that no `eval` speaker is trained on."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from picasso.corpus.table import read_table
from picasso.corpus.utterance import Corpus, Utterance
from picasso.errors import SettingError

# Where each source's own file names hold its code for the speaker, or for the call.
_CODE_IN_NAME = {
    "telephone": re.compile(r"wuwii(\d{5})_\d{3}"),
    "words": re.compile(r"(?<!\d)(\d{11})-\d\d-\d\d"),
    "digits-ar": re.compile(r"(?<!\d)(\d{8})_no_\d\d"),
    "commands": re.compile(r"([0-9a-f]{8})_nohash_"),
    "digits-en": re.compile(r"(?<![a-z\d])\d_([a-z]+)_\d"),
    "an4": re.compile(r"(?:an|cen)\d+-([a-z]{4}\d?)-b"),
    "librispeech": re.compile(r"(?<!\d)(\d+)-\d{4,6}-0\d{3}(?!\d)"),
}
# These sources' codes are too long to be anyone else's by chance, so they count as a `speaker` label too.
_LONG_CODES = ("words", "commands")


class Speaker(NamedTuple):
    corpus: str
    name: str
    split: str
    codes: tuple[str, ...]  # in `telephone`, the speaker's calls in order; elsewhere one code


@cache
def speakers() -> dict[tuple[str, str], Speaker]:
    """The table's speakers, by corpus and by each code. AN4 and LibriSpeech list only those of `eval`."""
    columns = ("corpus", "speaker", "split", "in_source")
    table = read_table(Path(__file__).with_name("speakers.tsv"), required=columns)
    listed = [Speaker(corpus, name, split, tuple(codes.split())) for _, (corpus, name, split, codes) in table]
    return {(speaker.corpus, code): speaker for speaker in listed for code in speaker.codes}


def speaker_of(corpus: str, code: str) -> Speaker | None:
    if corpus == "words":  # its codes look like student numbers, so the table holds only a digest of each
        code = hashlib.sha256(code.encode(errors="replace")).hexdigest()[:8]
    return speakers().get((corpus, code))


def refuse_eval_speakers(corpus: Corpus) -> None:
    """Raise `SettingError` if training on this corpus would hear an `eval` speaker.

    Give the whole corpus: its `train` split is looked at, or everything if it has no splits. A speaker is
    known by the corpus's own `eval` rows, by our name for them, and by their source's code for them.
    """
    has_splits = any(take.split for take in corpus.values())
    own = {take.speaker for take in corpus.values() if take.split == "eval"} - {""}
    public = {speaker.name: speaker for speaker in speakers().values() if speaker.split == "eval"}
    leaks: dict[str, str] = {}
    for take in corpus.values():
        if has_splits and take.split != "train":
            continue
        if known := public.get(take.speaker.lower()) or _eval_speaker_by_code(take):
            leaks.setdefault(f"{known.name} of {known.corpus}", take.id)
        elif take.speaker in own:
            leaks.setdefault(f"{take.speaker!r} of this corpus", take.id)
    if leaks:
        who, utterance = next(iter(leaks.items()))
        more = f", and {len(leaks) - 1} more eval speakers are there" if len(leaks) > 1 else ""
        raise SettingError(
            f"{corpus.name}: {utterance!r} is by the eval speaker {who}{more}; a model that has heard them "
            "would look better than it is, so give their rows the split eval, or rename a mere namesake",
            code="eval-speaker",
        )


def _eval_speaker_by_code(take: Utterance) -> Speaker | None:
    names = f"{take.id} {take.path.name} {take.command or ''}".lower()
    codes = [(corpus, code) for corpus, pattern in _CODE_IN_NAME.items() for code in pattern.findall(names)]
    codes += [(corpus, take.speaker.lower()) for corpus in _LONG_CODES]
    known = (speaker_of(corpus, code) for corpus, code in codes)
    return next((speaker for speaker in known if speaker and speaker.split == "eval"), None)
