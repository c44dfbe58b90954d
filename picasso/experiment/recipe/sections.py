"""Folds put together into sections, each calibrated, measured and written as score files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Categories, Corpus, Scores, Trial, write_table
from picasso.evaluation import Assessment, assess, with_labels
from picasso.evaluation.fusing import ScoreFusion
from picasso.experiment.recipe.corpora import Source
from picasso.experiment.recipe.populations import Fold
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.settings import Product, Settings
from picasso.experiment.recipe.systems import Scored
from picasso.parallel import Workers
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
    speech, sections = repr(source.table.path or source.name), []
    development: dict[tuple[int | None, str], Scores] = {}
    for (role, takes), found in sorted(parts.items(), key=lambda entry: entry[0][0]):
        place, tasks = Path(f"{folder}_{takes}-takes_{role}" if takes else f"{folder}_{role}"), {}
        for name in (name for name in recipe.systems if name in found):
            trials = [trial for fold, _ in found[name] for trial in fold.trials]
            results = [scored for _, scored in found[name]]
            llr = np.concatenate([each.llr for each in results])
            calibrated = isinstance(recipe.systems[name], Product)
            if role == "test" and not calibrated and (line := _calibration(development.get((takes, name)))):
                llr, calibrated = line(llr[:, None]), True
            scores = _scores(source.corpus, trials, llr, [why for each in results for why in each.reasons])
            development[takes, name], tasks[name] = scores, (scores, calibrated)
            _write(out / "scores" / place / f"{files[name]}.tsv", scores)
            if frames := [each.frames for each in results if each.frames]:
                FrameLikelihoods.join(frames).save(out / "frames" / place / f"{files[name]}.frames")
        assessments = workers.tracked(_assess, recipe.settings, tasks.values(), f"measuring {place}")
        sections.append(Section(source.name, speech, takes, role, dict(zip(tasks, assessments, strict=True))))
    return sections


def file_names(names: Iterable[str]) -> dict[str, str]:
    """Safe, and distinct even where letter case is not."""
    files: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^\w.=+]+", "-", name.lower().replace(" + ", "+")).strip("-.")[:60] or "unnamed"
        files[name] = f"{plain}~{len(files) + 1}" if plain in files.values() else plain
    return files


def _calibration(scores: Scores | None) -> ScoreFusion | None:
    """The slope and offset that make these scores log likelihood ratios. None if they tell nothing."""
    if scores is None or len(np.unique(scores.target[np.isfinite(scores.llr)])) < 2:
        return None
    line = ScoreFusion.fit(["development"], scores.llr[:, None], scores.target, precision=1.0)
    return line if line.weights[0] > 0 else None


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


def _assess(settings: Settings, task: tuple[Scores, bool]) -> Assessment:
    scores, calibrated = task
    return assess(scores, risk=settings.costs.build(), resamples=settings.resamples, calibrated=calibrated)
