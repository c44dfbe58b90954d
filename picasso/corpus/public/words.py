"""The sources of single words: DSPSpeech-20, Arabic Speech Commands, Speech Commands and FSDD."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from picasso.corpus.public.source import Clip
from picasso.corpus.public.speakers import Speaker, speaker_of
from picasso.corpus.public.tree import Tree

_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
# DSPSpeech-20's words, by their numbers. Mandarin is in pinyin with tones, so that names stay in ASCII.
_UNSEEN_MANDARIN = ["shu4zi4", "yu3yin1", "yu3yan2", "shi2bie2", "zhong1guo2", "zong3gong1"]
_OTHER_MANDARIN = ["bei3jing1", "bei4jing3", "shang4hai3", "shang1hang2", "fu4dan4", "fan4dian4"]
_ENGLISH = ["speech", "speaker", "signal", "process", "print", "open", "close", "project"]
_UNSEEN_ARABIC = ["cancel", "options", "direction", "previous", "receive", "record"]
_TAKES = 10
_COMMAND_TAKES = 4


class _Take(NamedTuple):
    speaker: Speaker
    text: str
    number: int
    file: str

    def clip(self, **labels: str) -> Clip:
        name = f"{self.speaker.name}-{self.text.replace(' ', '_')}-{self.number:02}"
        known = {"speaker": self.speaker.name, "text": self.text, "session": "1", "split": self.speaker.split}
        return Clip(name, self.file, known | labels)


def words(tree: Tree) -> Iterator[Clip]:
    return (take.clip() for take in _dsp_speech(tree) if take.text in _ENGLISH and take.number <= _TAKES)


def words_zh(tree: Tree) -> Iterator[Clip]:
    for take in _dsp_speech(tree):
        if take.speaker.split == "eval" and take.text in _UNSEEN_MANDARIN and take.number <= _TAKES:
            yield take.clip()


def words_more(tree: Tree) -> Iterator[Clip]:
    for take in _dsp_speech(tree):
        further = take.text in _OTHER_MANDARIN or (take.text in _ENGLISH and take.number > _TAKES)
        if take.speaker.split == "train" and further:
            yield take.clip()


def _dsp_speech(tree: Tree) -> list[_Take]:
    texts = dict(enumerate([*_UNSEEN_MANDARIN, *_OTHER_MANDARIN, *_ENGLISH]))
    takes = [
        _Take(speaker, texts[int(fields["word"])], int(fields["take"]), name)
        for name, fields in _numbered(tree, "{code}-{word}-{take}.wav", "word", "take")
        if (speaker := speaker_of("words", fields["code"])) and int(fields["word"]) in texts
    ]
    return sorted(takes, key=lambda take: take.speaker.name)


def digits_ar(tree: Tree) -> Iterator[Clip]:
    takes = (
        take._replace(text=str(_DIGITS.index(take.text))) for take in _arabic(tree) if take.text in _DIGITS
    )
    return (take.clip() for take in sorted(takes))


def commands_ar(tree: Tree) -> Iterator[Clip]:
    takes = (take for take in _arabic(tree) if take.speaker.split == "eval" and take.text in _UNSEEN_ARABIC)
    return _in_arabic(takes)


def commands_ar_more(tree: Tree) -> Iterator[Clip]:
    takes = (take for take in _arabic(tree) if take.speaker.split == "train")
    return _in_arabic(take for take in takes if take.text not in (*_DIGITS, *_UNSEEN_ARABIC))


def _arabic(tree: Tree) -> Iterator[_Take]:
    for name, fields in _numbered(tree, "{text}/{code}_NO_{take}.wav", "take"):
        if speaker := speaker_of("digits-ar", fields["code"]):
            yield _Take(speaker, fields["text"], int(fields["take"]), name)


def _in_arabic(takes: Iterable[_Take]) -> Iterator[Clip]:
    """The source names each word by its English meaning. The prefix keeps an English lexicon from it."""
    return (take._replace(text=f"ar_{take.text.replace(' ', '_')}").clip() for take in sorted(takes))


def digits_en(tree: Tree) -> Iterator[Clip]:
    takes = [
        _Take(speaker, _DIGITS[int(fields["digit"]) % 10], int(fields["take"]) + 1, name)
        for name, fields in _numbered(tree, "{digit}_{code}_{take}.wav", "digit", "take")
        if (speaker := speaker_of("digits-en", fields["code"])) and int(fields["take"]) < 30
    ]
    takes.sort(key=lambda take: (take.speaker, _DIGITS.index(take.text), take.number))
    return (take.clip(gender="m") for take in takes)


def commands(tree: Tree) -> Iterator[Clip]:
    for (code, text), files in _speech_commands(tree):
        if speaker := speaker_of("commands", code):
            takes = [_Take(speaker, text, number, file) for number, file in files]
            if speaker.split == "train":
                yield from (take.clip() for take in takes[:_COMMAND_TAKES])
            elif len(takes) >= _COMMAND_TAKES:
                yield from (take.clip() for take in takes)


def commands_more(tree: Tree) -> Iterator[Clip]:
    """Every speaker who is not in the test set."""
    for (code, text), files in _speech_commands(tree):
        if not speaker_of("commands", code):
            speaker = Speaker("commands", f"cmd{code}", "train", (code,))
            yield from (_Take(speaker, text, number, file).clip() for number, file in files[:_COMMAND_TAKES])


def _speech_commands(tree: Tree) -> list[tuple[tuple[str, str], list[tuple[int, str]]]]:
    """Each speaker's each word, with its numbered files. The test set keeps rare words in `_unknown_`."""
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for pattern in ("{text}/{code}_nohash_{take}.wav", "_unknown_/{text}_{code}_nohash_{take}.wav.wav"):
        for name, fields in _numbered(tree, pattern, "take"):
            if fields["text"].isalpha() and fields["code"].isalnum():
                groups[fields["code"], fields["text"]][int(fields["take"]) + 1] = name
    return [(key, sorted(files.items())) for key, files in sorted(groups.items())]


def _numbered(tree: Tree, pattern: str, *numbers: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The files that fit, and whose named fields are numbers."""
    return (each for each in tree.match(pattern) if all(each[1][field].isdecimal() for field in numbers))
