"""Pronunciation lexicons: CMU and AN4 dictionaries, and Kaldi's lexicon.txt and lexiconp.txt."""

import re
from collections import Counter

from picasso.corpus.cells import column_name
from picasso.corpus.table import StrPath, read_lines
from picasso.errors import FormatError

# The word may be quoted, and may begin with the punctuation that it names, as CMU's ",COMMA" does.
_ENTRY = re.compile(r'"((?:[^"]|"")+)"(?=[\s,;|]|$)|\S[^\s,;|]*')
_PHONE = re.compile(r'[^\s,;|"]+')
_PROBABILITY = re.compile(r'[\s,;|"]*[01][.,]\d+')
_STRESS = re.compile(r"(?i)(?<=^[AEIOU][AEHORWXY])[012]$")  # on ARPAbet's vowels; elsewhere a digit is a tone
_HEADERS = {"phones", "phonemes", "pronunciation", "transcription"}


def read_lexicon(path: StrPath) -> dict[str, tuple[tuple[str, ...], ...]]:
    """Each lower-case word's pronunciations, in the file's order: upper-case phones with no stress digits.

    Phones keep their case only where it tells two of them apart, as in SAMPA.
    """
    entries: list[tuple[int, str, list[str]]] = []
    for line, text in read_lines(path):
        text = text.partition(" # ")[0].strip()
        entry = _ENTRY.match(text)
        if not entry or text.startswith((";;", "# ", "##")) or not _PHONE.search(text):
            continue
        word = entry[1].replace('""', '"') if entry[1] else entry[0]
        rest = text[entry.end() :]
        if probability := _PROBABILITY.match(rest):
            rest = rest[probability.end() :]
        phones = [_STRESS.sub("", phone) for phone in _PHONE.findall(rest)]
        if word.lower() == "word" and column_name("_".join(phones)) in _HEADERS:
            entries.clear()  # what stands above a header is a title
        else:
            entries.append((line, re.sub(r"(?<=.)\(\d+\)$", "", word).lower(), phones))
    if not entries:
        raise FormatError(f"{path}: no words; write a line `WORD PHONE PHONE...` for each")

    uses = Counter(phone for *_, phones in entries for phone in phones)
    while len(entries) > 1 and _is_title(*entries[0][1:], uses):
        del entries[0]
    cased = len({phone.upper() for phone in uses}) < len(uses) and any(
        any(map(str.isupper, phones)) and any(map(str.islower, phones)) for *_, phones in entries
    )
    lexicon: dict[str, dict[tuple[str, ...], None]] = {}
    for line, word, phones in entries:
        if not phones:
            raise FormatError(f"{path}, line {line}: {word!r} has no phones; add them or remove the line")
        lexicon.setdefault(word, {})[tuple(phone if cased else phone.upper() for phone in phones)] = None
    return {word: tuple(pronunciations) for word, pronunciations in lexicon.items()}


def _is_title(word: str, phones: list[str], uses: Counter[str]) -> bool:
    """Whether a first line is prose: its would-be phones are words that no other line has."""
    if not phones:
        return word in ("lexicon", "dictionary", "sep=")
    unique = [phone for phone in phones if uses[phone] == phones.count(phone)]
    return word[0].isalpha() and 2 * len(unique) > len(phones) and max(map(len, unique)) > 4
