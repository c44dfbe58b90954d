"""A damaged recipe gives settings or a one-line PicassoError."""

import random
import re
from pathlib import Path

import pytest

from picasso.errors import PicassoError
from picasso.experiment.recipe import read_recipe

RECIPES = sorted((Path(__file__).parents[2] / "recipes").glob("*/recipe.toml"))
VALUES = ["0", "-1", "nan", "inf", "1e999", "9" * 30, "true", '""', "[]", "[[]]", "{}", "[{}]", "1979-05-27"]
# Pieces of the small language in which strategies are named, as in "clip(2) + length".
TERMS = [
    "clip",
    "z",
    "length",
    "flooring",
    "(",
    ")",
    "()",
    "+",
    ",",
    "=",
    " ",
    "nan",
    "-1",
    "1e999",
    "é",
    "*",
]


def damage(text, rng):
    spans = [match.span() for match in re.finditer(r'"[^"\n]*"|(?<== )\S.*|[\w.]+', text)]
    start, end = rng.choice(spans)
    terms = "".join(rng.choices(TERMS, k=rng.randint(1, 6)))
    new = rng.choice([rng.choice(VALUES), f'"{terms}"', text[slice(*rng.choice(spans))]])
    return text[:start] + new + text[end:]


@pytest.mark.parametrize("source", RECIPES, ids=lambda path: path.parent.name)
def test_damage_gives_settings_or_a_clear_error(source, tmp_path):
    rng, text = random.Random(0), re.sub(r"#.*", "", source.read_text("utf-8"))
    for _ in range(150):
        (tmp_path / "recipe.toml").write_text(damaged := damage(text, rng), "utf-8")
        try:
            assert read_recipe(tmp_path).systems, damaged
        except PicassoError as error:
            assert "recipe.toml" in str(error) and "\n" not in str(error), damaged
