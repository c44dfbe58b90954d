"""Draws prompts."""

import secrets

from picasso.errors import SettingError
from picasso.world.digits import DIGITS

PROMPT_DIGITS, MIN_PROMPT_DIGITS, MAX_PROMPT_DIGITS = 5, 3, 40
# Of each digit, for a good model.
WANTED_TAKES = 3


def draw_prompt(length: int = PROMPT_DIGITS) -> str:
    """Digits from the system's secure source. None follows itself: "4 4" could pass for one long 4."""
    if not MIN_PROMPT_DIGITS <= length <= MAX_PROMPT_DIGITS:
        raise SettingError(
            f"a prompt cannot have {length} digits; give {MIN_PROMPT_DIGITS} to {MAX_PROMPT_DIGITS}",
            settings=["digits"],
        )
    digits: list[str] = []
    while len(digits) < length:
        digits.append(secrets.choice([digit for digit in DIGITS if digit not in digits[-1:]]))
    return " ".join(digits)
