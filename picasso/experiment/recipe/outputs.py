"""The files that a recipe writes, checked before it starts."""

from pathlib import Path

from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.sections import file_names
from picasso.output import REPORT, Kind, archive_kind, check_writable

_SUMMARY = Kind("a recipe's results", rb"# [^\n]*\n\s*## (Development|Test) trials\r?\n")
_SCORES = Kind("a recipe's scores", rb"model\tutterance\t[^\n]*label\tllr\n")
_FRAMES = archive_kind("file of frame likelihoods")


def check_folder(out: Path, recipe: Recipe, *, source: Path, replace: bool = False) -> None:
    """Refuse to run into a folder in which the results would replace anything but earlier results."""
    existing = [
        (path, kind)
        for folder, suffix, kind in (("scores", "tsv", _SCORES), ("frames", "frames", _FRAMES))
        for corpus in file_names(recipe.settings.corpora).values()
        for system in file_names(recipe.systems).values()
        for path in out.glob(f"{folder}/{corpus}_*/{system}.{suffix}")
    ]
    outputs = dict.fromkeys([(out / "results.md", _SUMMARY), (out / "report.html", REPORT), *existing])
    check_writable(*outputs, inputs=[source], replace=replace)
