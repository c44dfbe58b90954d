"""A recipe from end to end: every system on every fold of every corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from picasso.batch.cache import Cache
from picasso.corpus import Utterance, read_corpus, read_lexicon
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.experiment.handset import HandsetClassifier
from picasso.experiment.recipe.corpora import Source, open_source
from picasso.experiment.recipe.decoding import Bench
from picasso.experiment.recipe.features import Features, analyse, read_features
from picasso.experiment.recipe.populations import Fold, make_folds
from picasso.experiment.recipe.reading import Recipe
from picasso.experiment.recipe.results import Results, write_results
from picasso.experiment.recipe.sections import Outcome, Section, gather
from picasso.experiment.recipe.settings import FrontEndTable, Product, Trained, WorldTable
from picasso.experiment.recipe.strategies import chain
from picasso.experiment.recipe.systems import Task, score_product, score_trained
from picasso.experiment.recipe.worlds import fit_world
from picasso.features import FrontEnd
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.training.model import training_part

SHIPPED = "shipped"


def run_recipe(
    recipe: Recipe,
    out: Path,
    *,
    corpora: Path | None = None,
    workers: Workers | None = None,
    cache: Cache | None = None,
    allow_commands: bool = False,
) -> Results:
    """Write score files, results.md and report.html in `out`. By default, stages are kept in `out`/cache."""
    run = _Run(recipe, corpora, workers or Workers(), cache or Cache(out / "cache"))
    # Everything that can be refused is refused before the long work starts.
    sources = [
        open_source(recipe, name, corpora, allow_commands=allow_commands) for name in recipe.settings.corpora
    ]
    folds = [make_folds(recipe, source) for source in sources]
    products = run.load_products()
    for source, parts in zip(sources, folds, strict=True):
        for model, _ in products.values():
            if known := [s for fold in parts if fold.role == "test" for s in _fitted_on(model, source, fold)]:
                raise SettingError(
                    f"{source.name}: the model was fitted on the test speaker {known[0]!r}; test on others"
                )
    sections: list[Section] = []
    for source, parts in zip(sources, folds, strict=True):
        outcomes = [*run.score_trained(source, parts), *run.score_products(source, parts, products)]
        sections += gather(recipe, source, outcomes, out, workers=run.workers)
    return write_results(recipe, sections, out)


def _fitted_on(model: WorldModel, source: Source, fold: Fold) -> list[str]:
    speakers = {source.corpus[id].speaker for id in fold.tried}
    return sorted(
        speaker for speaker in speakers if not source.speaker_keys[speaker].isdisjoint(model.speakers)
    )


@dataclass(frozen=True)
class _Run:
    recipe: Recipe
    corpora: Path | None
    workers: Workers
    cache: Cache

    def load_products(self) -> dict[str, tuple[WorldModel, Product]]:
        @cache
        def load(name: str) -> WorldModel:
            return load_world(None if name.lower() == SHIPPED else self.recipe.locate(name))

        products = {
            name: (load(s.model), s) for name, s in self.recipe.systems.items() if isinstance(s, Product)
        }
        for model, system in products.values():
            model.calibration.fusion(system.transcriber or model.calibration.transcriber)
        return products

    def score_products(
        self, source: Source, folds: list[Fold], products: dict[str, tuple[WorldModel, Product]]
    ) -> Iterator[Outcome]:
        risk, corpus = self.recipe.settings.costs.build(), source.corpus
        for name, (model, system) in products.items():
            # A model that was fitted on development speakers sits their trials out.
            spent = {fold.role for fold in folds if _fitted_on(model, source, fold)}
            for fold in (fold for fold in folds if fold.role not in spent):
                for takes in _takes(source):
                    part = fold.with_takes(takes)
                    scored = score_product(
                        model, system, risk, corpus, part, workers=self.workers, cache=self.cache
                    )
                    yield fold, takes, name, scored

    def score_trained(self, source: Source, folds: list[Fold]) -> Iterator[Outcome]:
        groups: dict[FrontEndTable, dict[WorldTable, dict[str, Trained]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        for name, system in self.recipe.systems.items():
            if isinstance(system, Trained):
                groups[system.front_end][system.world][name] = system
        used = {
            id for fold in folds for id in (*fold.tried, *(u.id for u in fold.world + fold.pseudo_impostors))
        }
        speech = [utterance for id, utterance in source.corpus.items() if id in used]
        for front_end, worlds in groups.items():
            if source.table.features:
                features = read_features(
                    self.recipe.locate(source.table.features, also=source.folder), speech
                )
            else:
                features = self._analyse(front_end.build(), speech)
            for world, systems in worlds.items():
                for fold in folds:
                    yield from self._score_fold(source, fold, features, world, systems)

    def _score_fold(
        self, source: Source, fold: Fold, features: Features, table: WorldTable, systems: dict[str, Trained]
    ) -> Iterator[Outcome]:
        lexicon = read_lexicon(self.recipe.locate(table.lexicon, also=source.folder)) if table.lexicon else {}
        world = fit_world(table, fold.world, features, lexicon, workers=self.workers, cache=self.cache)
        handsets = cache(partial(self._handsets, source, fold))
        keep = self.recipe.settings.save_frames
        points = [(takes, name) for takes in _takes(source) for name in systems]

        def task(takes: int | None, name: str) -> Task:
            system = systems[name]
            wanted = any("handset" in step.needs for step in chain(system.normaliser))
            return Task(fold.with_takes(takes), system, handsets(system.handset) if wanted else {}, keep)

        shared, tasks = (Bench(world, features, self.cache), source.corpus), [task(*each) for each in points]
        results = self.workers.tracked(score_trained, shared, tasks, f"{source.name}, {fold.role}")
        for scored, point in zip(results, points, strict=True):
            yield fold, *point, scored

    def _handsets(self, source: Source, fold: Fold, by: str) -> dict[str, str]:
        """Each recording's label or, where there is none or `by` is "classifier", a classifier's answer."""
        speech = [*(source.corpus[id] for id in fold.tried), *fold.pseudo_impostors]
        found = {each.id: each.handset for each in speech if by == "label" and each.handset}
        if unknown := [each for each in speech if each.id not in found]:
            labelled = {each.id: each for each in self._handset_teachers(source, fold) if each.handset}
            frames = self._analyse(FrontEnd(), list(labelled.values())).frames
            classify = HandsetClassifier.fit(list(frames.values()), [labelled[id].handset for id in frames])
            found |= {id: classify(each) for id, each in self._analyse(FrontEnd(), unknown).frames.items()}
        return found

    def _handset_teachers(self, source: Source, fold: Fold) -> Sequence[Utterance]:
        if len({utterance.handset for utterance in fold.world} - {""}) > 1:
            return fold.world
        try:
            (path,) = self.recipe.locate_corpora([source.table.handsets], self.corpora).values()
        except SettingError:
            raise SettingError(
                f"{source.name}: h-norm needs handsets; fill in the column handset, "
                "or set handsets to a corpus that has it, as `picasso corpus get telephone` writes"
            ) from None
        return list(training_part(read_corpus(path)).values())

    def _analyse(self, front_end: FrontEnd, speech: Sequence[Utterance]) -> Features:
        return analyse(speech, front_end, workers=self.workers, cache=self.cache)


def _takes(source: Source) -> list[int | None]:
    return [*dict.fromkeys(source.table.takes)] or [None]
