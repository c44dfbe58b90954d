"""Folds put together into sections, each calibrated, measured and written as score files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Categories, Corpus, Scores, Trial, write_table
from picasso.decision import Risk
from picasso.evaluation import Assessment, assess, with_labels
from picasso.experiment.recipe.corpora import Source
from picasso.experiment.recipe.populations import Fold
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.settings import Product
from picasso.experiment.recipe.systems import Scored
from picasso.numerics.logistic import fit_logistic
from picasso.parallel import Workers
from picasso.progress import track
from picasso.scoring.likelihoods import FrameLikelihoods

# A fold, its number of takes (None for as listed), a system's name, and its scores.
Outcome = tuple[Fold, int | None, str, Scored]


@dataclass(frozen=True, eq=False)
class Section:
    """The systems on one set of trials."""

    corpus: str
    speech: str  # the same for all corpora that are made of the same recordings
    takes: int | None
    role: str
    systems: dict[str, Assessment]

    @property
    def name(self) -> str:
        return f"{self.corpus}, {self.takes} takes" if self.takes else self.corpus


def gather(
    recipe: Recipe, source: Source, outcomes: Iterable[Outcome], out: Path, *, workers: Workers
) -> list[Section]:
    """A trained system's test scores are calibrated on its development scores, where there are any."""
    parts: dict[tuple[str, int | None], dict[str, list[tuple[Fold, Scored]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for fold, takes, name, scored in outcomes:
        parts[fold.role, takes][name].append((fold, scored))
    files, folder = file_names(recipe.systems), file_names(recipe.settings.corpora)[source.name]
    settings, sections = recipe.settings, []
    speech = repr(source.table.path or source.name)
    development: dict[tuple[int | None, str], Scores] = {}
    for (role, takes), found in sorted(parts.items(), key=lambda entry: entry[0][0]):
        place, tasks = Path(f"{folder}_{takes}-takes_{role}" if takes else f"{folder}_{role}"), {}
        for name in (name for name in recipe.systems if name in found):
            trials = [trial for fold, _ in found[name] for trial in fold.trials]
            results = [scored for _, scored in found[name]]
            llr, calibrated = (
                np.concatenate([each.llr for each in results]),
                isinstance(recipe.systems[name], Product),
            )
            if role == "test" and not calibrated and (line := _calibration(development.get((takes, name)))):
                llr, calibrated = line[0] * llr + line[1], True
            scores = _scores(
                source.corpus, trials, llr, [reason for each in results for reason in each.reasons]
            )
            development[takes, name], tasks[name] = scores, (scores, calibrated)
            _write(out / "scores" / place / f"{files[name]}.tsv", scores)
            if frames := [each.frames for each in results if each.frames]:
                FrameLikelihoods.join(frames).save(out / "frames" / place / f"{files[name]}.frames")
        measured = workers.map(_assess, (settings.costs.build(), settings.resamples), tasks.values())
        assessments = list(track(measured, f"measuring {place}", total=len(tasks)))
        sections.append(Section(source.name, speech, takes, role, dict(zip(tasks, assessments, strict=True))))
    return sections


def file_names(names: Iterable[str]) -> dict[str, str]:
    """Safe, and distinct even where letter case is not."""
    files: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^\w.=+]+", "-", name.lower().replace(" + ", "+")).strip("-.")[:60] or "unnamed"
        files[name] = f"{plain}~{len(files) + 1}" if plain in files.values() else plain
    return files


def _calibration(scores: Scores | None) -> tuple[float, float] | None:
    """The slope and offset that make these scores log likelihood ratios. None if they tell nothing."""
    if scores is None:
        return None
    usable = np.isfinite(scores.llr)
    llr, target = scores.llr[usable], scores.target[usable]
    if target.all() or not target.any() or not llr.std():
        return None
    # Both classes weigh the same, so the log odds are a likelihood ratio.
    weights = np.where(target, 1.0, target.sum() / (~target).sum())
    design = np.column_stack([(llr - llr.mean()) / llr.std(), np.ones(len(llr))])
    slope, offset = fit_logistic([design], target, weights, default=[0, 0], rising=[1, 0])
    return (slope / llr.std(), offset - slope * llr.mean() / llr.std()) if slope > 0 else None


def _scores(corpus: Corpus, trials: Sequence[Trial], llr: NDArray, reasons: Sequence[str]) -> Scores:
    names = ("model", "utterance", "prompt", "kind")
    columns = {name: Categories.of(getattr(trial, name) for trial in trials) for name in names}
    columns = {
        name: each for name, each in (columns | {"reason": Categories.of(reasons)}).items() if any(each.names)
    }
    return with_labels(Scores(llr, np.array([trial.label == "target" for trial in trials]), columns), corpus)


def _write(path: Path, scores: Scores) -> None:
    columns = {name: np.array(each.names, object)[each.codes] for name, each in scores.columns.items()}
    columns |= {"label": np.where(scores.target, "target", "nontarget"), "llr": scores.llr}
    write_table(path, list(columns), zip(*(each.tolist() for each in columns.values()), strict=True))


def _assess(shared: tuple[Risk, int], task: tuple[Scores, bool]) -> Assessment:
    return assess(task[0], risk=shared[0], resamples=shared[1], calibrated=task[1])
