"""Who plays which role, and the trials that follow. Nothing is fitted on a speaker whom it scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from picasso.corpus import Corpus, Enrolments, Trial, Utterance, make_trials, read_enrolments, read_trials
from picasso.corpus.cells import column_name
from picasso.errors import SettingError, about
from picasso.experiment.recipe.corpora import Source
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.settings import Population, Trained


@dataclass(frozen=True, eq=False)
class Fold:
    """Trials, and the speech that may be fitted on to score them."""

    role: str  # development or test
    enrolments: Enrolments
    trials: list[Trial]
    world: list[Utterance]
    pseudo_impostors: list[Utterance]

    @property
    def tried(self) -> list[str]:
        """Every take and test."""
        takes = (take for takes in self.enrolments.values() for take in takes)
        return list(dict.fromkeys([*takes, *(trial.utterance for trial in self.trials)]))

    def with_takes(self, count: int | None) -> "Fold":
        return replace(self, enrolments={model: takes[:count] for model, takes in self.enrolments.items()})


def make_folds(recipe: Recipe, source: Source) -> list[Fold]:
    """The folds of the development population, then those of the test population."""
    populations, corpus = source.table.populations or recipe.settings.populations, source.corpus
    fitted = {"world": [], "pseudo_impostor": list[Utterance]()}
    if any(isinstance(system, Trained) for system in recipe.systems.values()):
        fitted["world"] = _select(corpus, populations.world, "world")
        impostors = populations.pseudo_impostor or populations.world
        fitted["pseudo_impostor"] = _select(corpus, impostors, "pseudo_impostor")
    tried = populations.tried
    if source.table.trials:
        tried |= {"test": Population.model_validate({})}
    folds, development = [], list[Utterance]()
    for role, population in tried.items():
        if role == "test" and source.table.trials:
            parts: Iterable[tuple[list[Utterance], Enrolments, list[Trial]]] = [_listed(recipe, source)]
        else:
            chosen = _select(corpus, population, role)
            parts = (_made(source, part, role) for part in _deal(chosen, population.folds or 1))
        for speech, enrolments, trials in parts:
            away = {u.speaker for u in speech} if population.folds else set()
            others = {name: [u for u in group if u.speaker not in away] for name, group in fitted.items()}
            if fitted["world"] and not all(others.values()):
                raise SettingError(
                    f"{source.name}: a fold of {role} leaves nobody to fit on; give more folds"
                )
            for name, group in (others | {"development": development if role == "test" else []}).items():
                _refuse_overlap(source.name, speech, role, group, name)
            development += speech if role == "development" else []
            trials = _wanted(source, enrolments, trials)
            enrolments = {trial.model: enrolments[trial.model] for trial in trials}
            folds.append(Fold(role, enrolments, trials, others["world"], others["pseudo_impostor"]))
    for role in tried:
        if not any(fold.trials for fold in folds if fold.role == role):
            raise SettingError(f"{source.name}: no {role} trial is left; check across and kinds")
    return [fold for fold in folds if fold.trials]


def _select(corpus: Corpus, population: Population, role: str) -> list[Utterance]:
    with about(f"populations.{role}"):
        if not (chosen := corpus.select(**population.columns)):
            wanted = (f"{column} {' or '.join(values)}" for column, values in population.columns.items())
            raise SettingError(
                f"no utterance of {corpus.name} has {' and '.join(wanted)}; check the manifest"
            )
    return list(chosen.values())


def _deal(utterances: list[Utterance], count: int) -> Iterator[list[Utterance]]:
    """Deal speakers out in turn, so that the folds are alike in gender and in numbers of sessions."""
    sessions, genders = defaultdict(set), {}
    for utterance in utterances:
        sessions[utterance.speaker].add(utterance.session)
        genders[utterance.speaker] = utterance.gender
    if count > 1 and len(sessions) < 2 * count:
        raise SettingError(
            f"{count} folds need {2 * count} speakers, and there are {len(sessions)}; give fewer"
        )
    speakers = sorted(sessions, key=lambda name: (genders[name], -len(sessions[name]), name))
    for fold in range(count):
        members = set(speakers[fold::count])
        yield [utterance for utterance in utterances if utterance.speaker in members]


def _made(
    source: Source, speech: list[Utterance], role: str
) -> tuple[list[Utterance], Enrolments, list[Trial]]:
    """With several numbers of takes, every model has the largest, so that all are tried alike."""
    table = source.table
    takes, fewest = max(table.takes, default=3), max(table.takes, default=None)
    with about(f"{source.name}, {role}"):
        return speech, *make_trials(speech, takes=takes, min_takes=fewest, nontargets=table.nontargets)


def _listed(recipe: Recipe, source: Source) -> tuple[list[Utterance], Enrolments, list[Trial]]:
    corpus, table = source.corpus, source.table
    given = read_enrolments(recipe.locate(table.enrol, also=source.folder), corpus) if table.enrol else None
    path = recipe.locate(str(table.trials), also=source.folder)
    trials = list(read_trials(path, corpus=corpus, enrolments=given))
    if unlabelled := [trial for trial in trials if not trial.label]:
        raise SettingError(f"{path}, line {unlabelled[0].line}: no label; use the list that has the key")
    enrolments = {trial.model: given[trial.model] if given else (trial.model,) for trial in trials}
    if max(table.takes, default=0) > (most := max(map(len, enrolments.values()))):
        raise SettingError(f"{source.name}: no listed model has over {most} takes; ask for fewer")
    return [corpus[id] for id in Fold("test", enrolments, trials, [], []).tried], enrolments, trials


def _wanted(source: Source, enrolments: Enrolments, trials: list[Trial]) -> list[Trial]:
    table, corpus = source.table, source.corpus
    if table.kinds:
        trials = [trial for trial in trials if trial.label == "target" or trial.kind.lower() in table.kinds]
    if table.across:
        column = column_name(table.across)
        if column not in corpus.columns:
            raise SettingError(
                f"{source.name}: across names no column; choose from {', '.join(corpus.columns)}"
            )
        values = {id: utterance.columns.get(column) for id, utterance in corpus.items()}
        trials = [
            trial
            for trial in trials
            if values[trial.utterance] not in {"", None, *(values[take] for take in enrolments[trial.model])}
        ]
    return trials


def _refuse_overlap(
    corpus: str, tried: list[Utterance], role: str, fitted: list[Utterance], other: str
) -> None:
    def people(utterances: list[Utterance]) -> set[str]:
        return {f"speaker {u.speaker!r}" if u.speaker else f"utterance {u.id!r}" for u in utterances}

    if both := sorted(people(tried) & people(fitted)):
        more = f" (and {len(both) - 1} more)" * (len(both) > 1)
        advice = "keep them apart" + f", or give {role} folds" * (other != "development")
        raise SettingError(
            f"{corpus}: the {role} {both[0]}{more} is also in the {other} population; {advice}"
        )
