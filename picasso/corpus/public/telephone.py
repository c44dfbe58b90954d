"""WUW Corpus II: five words, alone and in sentences, over real calls."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from picasso.audio.recording import RATE
from picasso.corpus.public.source import Clip
from picasso.corpus.public.speakers import Speaker, speakers
from picasso.corpus.public.tree import Tree
from picasso.errors import FormatError

# The passwords in the order of a call's items, with the transcripts' spelling of each.
_WORDS = {"operator": "operator", "think engine": "thinkengine", "onward": "onword"}
_WORDS |= {"wildfire": "wildfire", "voyager": "voyager"}
_HANDSETS = {"landlinephone": "landline", "cellphone": "mobile", "speakerphone": "speakerphone"}
_SESSIONS = 5
_WORD_SECONDS = (0.3, 1.5)
_MARGIN_SECONDS = {"alone": 0.6, "cut": 0.03}
_NOISES = re.compile(r"\[.*?\]|\{.*?\}")


class _Item(NamedTuple):
    """One recording of a call, with the makers' entry for it."""

    file: str
    entry: dict[str, Any]
    speaker: Speaker
    session: int
    word: str
    in_sentence: bool

    def clip(self, form: str, span: slice, **labels: str) -> Clip:
        name = f"{self.speaker.name}-{self.word.replace(' ', '_')}-s{self.session}-{form}"
        known = {"speaker": self.speaker.name, "split": self.speaker.split, "session": str(self.session)}
        known |= {"gender": self.entry["gender"][0], "handset": _HANDSETS[self.entry["phonetype"]]}
        return Clip(name, self.file, known | labels, span)

    @property
    def holds_word(self) -> bool:
        """Whether the time stamps are those of a whole password, by their length and by the transcript."""
        said, spelling = _NOISES.sub("", self.entry["transcription"]).lower(), _WORDS[self.word]
        if self.in_sentence:
            found = re.search(rf"\b_?{spelling}_?\b", said)
        else:
            found = re.fullmatch(rf"[^a-z]*{spelling}[^a-z]*", said)
        seconds = (self.entry.get("endTime") or 0) - (self.entry.get("startTime") or 0)
        return bool(found) and _WORD_SECONDS[0] <= seconds <= _WORD_SECONDS[1]

    def word_clip(self, **labels: str) -> Clip:
        form = "cut" if self.in_sentence else "alone"
        start = max(0, int((self.entry["startTime"] - _MARGIN_SECONDS[form]) * RATE))
        end = int((self.entry["endTime"] + _MARGIN_SECONDS[form]) * RATE)
        return self.clip(form, slice(start, end), text=self.word, **labels)


def passwords(tree: Tree) -> Iterator[Clip]:
    """The words of each speaker's first five calls."""
    return (item.word_clip() for item in _items(tree) if item.session <= _SESSIONS and item.holds_word)


def sentences(tree: Tree) -> Iterator[Clip]:
    """Whole sentences. An `eval` speaker's first call gives the enrolments of `telephone` in their place."""
    for item in _items(tree):
        if item.speaker.split == "eval" and item.session == 1:
            if item.holds_word:
                yield item.word_clip(password=item.word)
        elif item.in_sentence:
            said = item.entry["transcription"]
            others = [spelling for word, spelling in _WORDS.items() if word != item.word]
            labels = {"text": plain_text(said), "password": ""}
            if item.holds_word and not re.search("|".join(others), said.lower()):
                times = {"password_start": item.entry["startTime"], "password_end": item.entry["endTime"]}
                labels |= {"password": item.word} | {name: str(time) for name, time in times.items()}
            yield item.clip("sentence", slice(None), **labels)


def plain_text(transcript: str) -> str:
    """The words that were said, or nothing where some are broken off, unclear or written as numerals."""
    said = re.sub(r"\[+.*?\]+|\{.*?\}|<.*?>", " ", transcript).lower()
    said = re.sub(r"(?<=[a-z])-(?=[a-z])|[_^+*%~.,?!;:\"]", " ", said)
    for word, spelling in _WORDS.items():
        said = said.replace(spelling, word)
    return " ".join(said.split()) if re.fullmatch(r"[a-z'\s]*", said) else ""


def _items(tree: Tree) -> Iterator[_Item]:
    """Items 001 to 010 of every call whose speaker is known. Item 000, the caller's name, is never read."""
    files = {(f["call"], f["item"]): name for name, f in tree.match("WUWII{call}_{item}.ulaw")}
    entries = _entries(tree) if files else {}
    for speaker in dict.fromkeys(each for each in speakers().values() if each.corpus == "telephone"):
        for session, call in enumerate(speaker.codes, 1):
            for number, word in enumerate(_WORDS, 1):
                for item in (number, number + len(_WORDS)):
                    if (key := (call, f"{item:03}")) in files and key in entries:
                        yield _Item(files[key], entries[key], speaker, session, word, item != number)


def _entries(tree: Tree) -> dict[tuple[str, str], dict[str, Any]]:
    try:
        _, text = next(tree.texts("data.json"))
        return {
            (each["sessionNumber"], each["utteranceNumber"]): each for each in json.loads(text)["entries"]
        }
    except (StopIteration, ValueError, LookupError, TypeError) as error:
        raise FormatError("the data.json beside the calls is missing or damaged; copy it again") from error
