import json
import re
from types import SimpleNamespace

import picasso
from picasso.corpus import read_scores
from picasso.evaluation import assess
from picasso.experiment.recipe.reading import read_recipe
from picasso.experiment.recipe.results import write_results


def test_results_record_the_version_and_every_setting(tmp_path):
    text = '[corpora.words]\n[costs]\ncost_fa = 3\n[systems.a]\nnormaliser = ["length", "length + z"]'
    (tmp_path / "sweep.toml").write_text(text)
    (tmp_path / "scores").write_text("label llr\ntarget 2\nnontarget -1\n")
    recipe, measured = read_recipe(tmp_path / "sweep.toml"), assess(read_scores(tmp_path / "scores"))
    systems = dict.fromkeys(recipe.systems, measured)
    write_results(
        recipe, [SimpleNamespace(name="words", role="test", speech="words", systems=systems)], tmp_path
    )

    results = (tmp_path / "results.md").read_text()
    settings = json.loads(re.search("```json(.*)```", results, re.DOTALL)[1])
    assert (settings["costs"]["cost_fa"], settings["costs"]["cost_fr"]) == (3, 1)
    assert [each["normaliser"] for each in settings["systems"].values()] == ["length", "length + z"]
    for page in (results, (tmp_path / "report.html").read_text()):
        assert f"Picasso {picasso.__version__}" in page
