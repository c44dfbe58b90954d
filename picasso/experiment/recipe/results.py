"""What a recipe found, as Markdown and as the HTML report."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from picasso import __version__
from picasso.corpus import Scores
from picasso.evaluation import Estimate, comparison_markdown, tables
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.sections import Section
from picasso.output import write_whole


@dataclass(frozen=True, eq=False)
class Results:
    sections: Sequence[Section]
    summary: str  # Markdown: the EERs, and the comparisons that the recipe asked for


def write_results(recipe: Recipe, sections: Sequence[Section], out: Path) -> Results:
    """The report shows the test trials or, in a recipe without any, the development trials."""
    from picasso.evaluation.report import write_report

    roles = {role: [s for s in sections if s.role == role] for role in ("development", "test")}
    summary = "\n\n".join(part for role, own in roles.items() if own for part in _summary(recipe, role, own))
    title = recipe.settings.title or recipe.name
    everything = {f"{section.name} ({section.role})": section.systems for section in sections}
    details = comparison_markdown(everything, baseline=recipe.baseline)
    settings = json.dumps(_settings(recipe), indent=2, ensure_ascii=False)
    made = f"Picasso {__version__} ran {tables.escaped(recipe.path.name)} with these settings."
    parts = [f"# {tables.escaped(title)}", summary, "## In full", details.rstrip(), "## Settings", made]
    write_whole(out / "results.md", "\n\n".join([*parts, f"```json\n{settings}\n```\n"]))
    shown = {section.name: section.systems for section in roles["test"] or roles["development"]}
    write_report(out / "report.html", shown, title=title, baseline=recipe.baseline)
    return Results(sections, summary)


def _settings(recipe: Recipe) -> dict[str, object]:
    """Every setting as it was used, with defaults filled in and sweeps written out."""
    shared = recipe.settings.model_dump(mode="json", exclude={"systems", "defaults"})
    return shared | {"systems": {name: each.model_dump(mode="json") for name, each in recipe.systems.items()}}


def _summary(recipe: Recipe, role: str, sections: Sequence[Section]) -> Iterator[str]:
    yield f"## {role.capitalize()} trials"
    systems = [name for name in recipe.systems if all(name in section.systems for section in sections)]
    kinds = tables.shared_kinds([each for section in sections for each in section.systems.values()])
    shown: list[str | None] = [kind for kind in kinds if kind != "IW"]
    for kind in shown or [None]:
        against = f"TC against {tables.escaped(kind)}" if kind else "all trials"
        eers = {name: _eers(sections, name, kind) for name in systems}
        if not eers:
            continue
        headings = list(eers[systems[0]])
        columns = {h: ("eer", {name: each[h] for name, each in eers.items()}) for h in headings}
        yield f"EER %, {against}, with 95% intervals; the lowest is bold."
        yield tables.markdown(tables.ranked(columns))
        pairs = recipe.comparisons or [(name, recipe.baseline) for name in systems if name != recipe.baseline]
        rows = {
            f"{one} − {other}": [
                tables.format_cell(eers[one][h] - eers[other][h], "eer", signed=True) for h in headings
            ]
            for one, other in pairs
            if one in eers and other in eers
        }
        if rows:
            yield f"Paired differences in EER %, {against}; bold where the interval excludes 0."
            yield tables.markdown(tables.Table(["difference", *headings], rows))
    if absent := [name for name in recipe.systems if name not in systems]:
        yield f"Left out, as fitted on these speakers: {tables.escaped(', '.join(absent))}."
    yield from _unscored(sections)


def _eers(sections: Sequence[Section], system: str, kind: str | None) -> dict[str, Estimate]:
    """By section, and then their mean, in which each corpus counts once, under however many names."""
    eers, by_corpus = {}, defaultdict(list)
    for section in sections:
        eers[section.name] = section.systems[system].figures(kind)["eer"]
        by_corpus[section.speech].append(eers[section.name])
    return (
        eers | {"mean of corpora": _mean([*map(_mean, by_corpus.values())])} if len(by_corpus) > 1 else eers
    )


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    resampled = np.mean([each.resampled for each in estimates], axis=0)
    return Estimate(float(np.mean([each.value for each in estimates])), resampled)


def _unscored(sections: Sequence[Section]) -> Iterator[str]:
    def tally(scores: Scores) -> Counter[str]:
        return Counter(scores.columns["reason"][int(row)] for row in np.flatnonzero(np.isneginf(scores.llr)))

    for section in sections:
        if worst := max((tally(each.scores) for each in section.systems.values()), key=Counter.total):
            reasons = ", ".join(f"{count} {reason}" for reason, count in worst.most_common())
            yield f"Not scored in {tables.escaped(section.name)}, at worst: {reasons}."
