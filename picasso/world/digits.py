"""The text of a prompt."""

from picasso.errors import SettingError
from picasso.world.pronunciation import DIGIT_NAMES, split_words

DIGITS = tuple("0123456789")
# It stands for 0, but sounds nothing like "zero", so it is a word of its own.
OH = "oh"

_NUMERALS = dict(zip(DIGIT_NAMES, DIGITS, strict=True))


def read_words(text: str) -> tuple[str, ...]:
    """The words of `text`, with digits as numerals.

    >>> read_words("Four 7-oh")
    ('4', '7', 'oh')
    """
    return tuple(_NUMERALS.get(word, word) for word in split_words(text))


def read_digits(text: str) -> tuple[str, ...]:
    """`read_words`, for a text that must be one or more digits."""
    if not isinstance(text, str):
        raise SettingError(f"{text!r:.200} is no text; give the digits as a string, which keeps a leading 0")
    words = tuple(OH if word == "o" else word for word in read_words(text))
    if strange := [word for word in words if meaning(word) not in DIGITS]:
        raise SettingError(
            f"{strange[0]!r:.200} is not a digit; write digits as in '4 7 0' or 'four seven oh'"
        )
    if not words:
        raise SettingError("the text has no digits; write them as in '4 7 0' or 'four seven oh'")
    return words


def meaning(word: str) -> str:
    return "0" if word == OH else word
