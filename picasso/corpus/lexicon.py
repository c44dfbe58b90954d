"""Pronunciation lexicons: CMU, HTK and AN4 dictionaries, Kaldi's lexicon.txt and lexiconp.txt, and tables."""

import re
from collections import Counter

from picasso.corpus.table import NoHeaderError, read_lines, read_table
from picasso.errors import FormatError
from picasso.output import StrPath

Entry = tuple[int, str, list[str]]  # a line number, a word and its phones

# A word is quoted, or ends at the line's one tab or at a separator. It may start with one: CMU's ",COMMA".
_WORD = re.compile(r'"((?:[^"]|"")+)"(?=[\s,;|]|$)|[^\t]+(?=\t[^\t]*$)|\S[^\s,;|]*')
_PHONE = re.compile(r'[^\s,;|"]+')
_PROBABILITY = re.compile(r'^[\s,;|"]*[01][.,]\d+')
# HTK's `WORD [OUTPUT] PHONES`. With nothing after it, a word in brackets is a phone, as in `[noise] [noise]`.
_OUTPUT_SYMBOL = re.compile(r"\s+\[[^\]]*\](?=\s+[^\s\[])|\s+\[\]")
_TITLE_WORDS = {"lexicon", "dictionary", "pronunciation", "pronunciations"}
_LONGEST_PHONE = 4  # Whole words and some syllables are longer, and so are the words of a title.
_STRESS = re.compile(r"(?i)(?<=^[AEIOU][AEHORWXY])[012]$")  # on ARPAbet's vowels; elsewhere a digit is a tone
_ALIASES = dict.fromkeys(("phonemes", "pronunciation", "transcription"), "phones")


def read_lexicon(path: StrPath) -> dict[str, tuple[tuple[str, ...], ...]]:
    """Each lower-case word's pronunciations, in the file's order: upper-case phones with no stress digits.

    Phones keep their case only where it tells two of them apart, as in SAMPA.
    """
    try:
        table = read_table(path, required=("word", "phones"), aliases=_ALIASES)
        first, second = table.columns.index("word"), table.columns.index("phones")
        entries = [(line, cells[first], _phones(cells[second])) for line, cells in table]
    except NoHeaderError:
        entries = _plain_entries(path)
    if not entries:
        raise FormatError(f"{path}: no words; write a line `WORD PHONE PHONE...` for each")

    used = {phone for *_, phones in entries for phone in phones}
    cased = len({phone.upper() for phone in used}) < len(used) and any(
        any(map(str.isupper, phones)) and any(map(str.islower, phones)) for *_, phones in entries
    )
    lexicon: dict[str, dict[tuple[str, ...], None]] = {}
    for line, word, phones in entries:
        if not phones:
            raise FormatError(f"{path}, line {line}: {word!r} has no phones; add them or remove the line")
        variants = lexicon.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word).lower(), {})
        variants[tuple(phone if cased else phone.upper() for phone in phones)] = None
    return {word: tuple(variants) for word, variants in lexicon.items()}


def _phones(text: str) -> list[str]:
    return [_STRESS.sub("", phone) for phone in _PHONE.findall(_PROBABILITY.sub("", text))]


def _plain_entries(path: StrPath) -> list[Entry]:
    entries, gaps = [], []
    for line, text in read_lines(path):
        text = _OUTPUT_SYMBOL.sub("", text.partition(" # ")[0].strip(), count=1)
        if (match := _WORD.match(text)) and _PHONE.search(text) and not text.startswith((";;", "# ", "##")):
            word = match[1].replace('""', '"') if match[1] else match[0].strip()
            entries.append((line, word, _phones(text[match.end() :])))
            gaps.append(text[match.end() : match.end() + 1])
    uses = Counter(phone for *_, phones in entries for phone in phones)
    start = next((index for index, entry in enumerate(entries) if not _may_be_title(entry, uses)), 0)
    if not start:
        return entries
    phones = {phone for *_, said in entries[start:] for phone in said}
    if max(map(len, phones), default=0) > _LONGEST_PHONE:  # Long phones are usual in this lexicon.
        return [entry for entry in entries[:start] if not _names_itself(entry)] + entries[start:]
    kept = []
    for entry, gap in zip(entries[:start], gaps, strict=False):
        line, word, said = entry
        recased = all(map(str.isupper, phones)) and not all(map(str.isupper, said))
        if _names_itself(entry) or (len(said) > 1 and gap != "\t" and (recased or gap != gaps[start])):
            continue
        if len(said) > 1 and gap != "\t":
            raise FormatError(
                f"{path}, line {line}: may be a title or the word {word!r}; "
                "start a title with `# `, or put a tab after the word"
            )
        kept.append(entry)
    return kept + entries[start:]


def _names_itself(entry: Entry) -> bool:
    """Whether a line says something like "A small lexicon"."""
    _, word, phones = entry
    return not phones or any(each.lower() in _TITLE_WORDS for each in (word, *phones))


def _may_be_title(entry: Entry, uses: Counter[str]) -> bool:
    """Whether a line's would-be phones are words that no other line has, and do not spell its word."""
    _, word, phones = entry
    if not phones:
        return word.lower() in {*_TITLE_WORDS, "sep="}
    if re.sub(r"[\W_]", "", word).lower() == re.sub(r"[\W_]", "", "".join(phones)).lower():
        return False
    unique = [phone for phone, count in Counter(phones).items() if uses[phone] == count]
    return word[:1].isalpha() and 2 * len(unique) > len(phones) and max(map(len, unique)) > _LONGEST_PHONE
