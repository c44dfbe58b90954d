from pathlib import Path

import pytest

from picasso.errors import PicassoError
from picasso.experiment.recipe import read_recipe
from picasso.experiment.recipe.sections import file_names
from picasso.experiment.recipe.settings import ClientTable, CorpusTable, Settings, Trained, WorldTable
from picasso.experiment.recipe.strategies import NORMALISERS, VARIANCES
from picasso.experiment.variances import Flooring

ROOT = Path(__file__).parents[2]
CLEAN = """
baseline = "a flooring(0.5) gaussians=2"
[corpora.words]
kinds = ["IC"]
[populations]
pseudo_impostor = { split = "train", session = 1 }
[defaults]
normaliser = "length + z"
world.gaussians = 8
[systems.a]
client.variances = ["ml", "flooring(0.5)"]
world.gaussians = [1, 2]
[systems.b]
world.units = "ubm"
[systems.c]
model = "shipped"
graph = [false, true]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "recipe.toml").write_bytes(text.encode())
        return read_recipe(tmp_path)

    return read


def test_lists_make_a_sweep_over_the_defaults(read):
    systems = read(CLEAN).systems
    assert list(systems) == [
        *(f"a {name} gaussians={count}" for name in ("ml", "flooring(0.5)") for count in (1, 2)),
        *("b", "c graph=false", "c graph=true"),
    ]
    point = systems["a flooring(0.5) gaussians=2"]
    assert (point.client.build().variances, point.world.gaussians) == (Flooring(0.5), 2)
    assert (systems["b"].world.gaussians, systems["b"].normaliser) == (8, "length + z")
    assert systems["c graph=true"].graph


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: (
            text.replace("world.", "World.").replace("[systems", "[SYSTEMS").replace("split", "Split")
        ),
        lambda text: text.replace("pseudo_impostor", "pseudo-impostor").replace('["IC"]', '"ic"'),
        lambda text: text.replace('"ubm"', '"UBM"').replace('"a flooring(0.5) ', '"A Flooring( 0.5 )'),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, change):
    def meaning(recipe):
        return recipe.systems, recipe.baseline, recipe.settings.corpora, recipe.settings.populations

    assert meaning(read(change(CLEAN))) == meaning(read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("normaliser =", "normalizer =", "defaults: no key 'normalizer'; did you mean 'normaliser'"),
        (
            "client.variances",
            "client.variance",
            "systems.a.client: no key 'variance'; did you mean 'variances'",
        ),
        ("[populations]", "[population]", "did you mean 'populations'"),
        ("kinds", "kind", "corpora.words: no key 'kind'; did you mean 'kinds'"),
        ('"ml",', '"floring(1)",', "client.variances: 'floring' is unknown; did you mean 'flooring'"),
        ('"ml",', '"flooring(0,5)",', "'0,5' is no value for flooring"),
        ('"ml",', '"scaling(-1)",', "α must lie between"),
        ('"ml",', '"flooring(0.5)",', "two systems are named"),
        ("length + z", "length + segment", "pool the shorter first"),
        ("length + z", "length + state", "before pooling"),
        ("length + z", "length + z(3)", "z takes no value"),
        ("[1, 2]", "[0, 2]", "world.gaussians: is 0; it should be greater"),
        ("[1, 2]", "[]", "the list is empty"),
        ("[1, 2]", str(list(range(1, 600))), "over 1000 systems"),
        ('"ubm"', '"alisp"', "no spelling"),
        ('world.units = "ubm"', "front_end.cepstra = 99", "cepstra ≤ filters"),
        ('world.units = "ubm"', 'world = "ubm"', "world: is 'ubm'; it should be a table"),
        ("graph =", "cohort =", "cohort goes without the key model"),
        ("gaussians=2", "gaussians=3", "baseline: no system is named"),
        ("session = 1", "folds = 2", "only development and test have folds"),
        ("[corpora.words]\n", "[corpora.words\n", "line 3"),
        ('[corpora.words]\nkinds = ["IC"]', "", "corpora: is missing"),
    ],
)
def test_a_fault_is_named_on_one_line(read, old, new, message):
    with pytest.raises(PicassoError, match=message) as caught:
        read(CLEAN.replace(old, new))
    assert "recipe.toml" in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("recipes/*/recipe.toml")), ids=lambda path: path.parent.name
)
def test_the_shipped_recipes_are_valid(path):
    assert read_recipe(path).name == path.parent.name


def test_the_manual_names_every_key_and_strategy():
    manual = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    tables = (Settings, CorpusTable, Trained, WorldTable, ClientTable)
    names = [*(key for table in tables for key in table.model_fields), *NORMALISERS, *VARIANCES]
    assert [name for name in names if not any(f"{start}{name}" in manual for start in "`[.")] == []


def test_names_become_distinct_files_inside_the_folder():
    assert list(file_names(["../a", "A", "x + y(1)", ".."]).values()) == ["a", "a~2", "x+y-1", "unnamed"]
