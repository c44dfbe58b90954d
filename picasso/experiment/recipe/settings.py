"""Every key of a recipe, with its type and its default. docs/recipes.md says what each one does."""

from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from picasso.batch.system import Mode
from picasso.client import Map
from picasso.corpus.cells import column_name
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import SettingError
from picasso.experiment.estimation import Estimation
from picasso.experiment.recipe.strategies import ALIGNERS, PATHS, VARIANCES, chain, pick, suggestion
from picasso.features import FrontEnd
from picasso.hmm import maximise
from picasso.training.units.inventories import FRAMES_A_WORD_STATE

_FRONT_END = FrontEnd()


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _readable_by(read: Any) -> AfterValidator:
    def check(text: str) -> str:
        read(text)
        return text

    return AfterValidator(check)


Lower, Listed = BeforeValidator(_lower), BeforeValidator(_listed)
Relevance = Annotated[float, Field(ge=0)]


class Table(BaseModel):
    """Keys are read in any letter case, and with hyphens for underscores."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = plain_keys(given)
        for key in keys:
            if key not in cls.model_fields:
                raise SettingError(f"no key {key!r}; {suggestion(key, cls.model_fields)}")
        return keys


def plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    keys = [column_name(key) for key in table]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise SettingError(f"the key {twice[0]!r} is given twice; keep one")
    return dict(zip(keys, table.values(), strict=True))


class FrontEndTable(Table):
    filters: int = _FRONT_END.filters
    low_hz: float = _FRONT_END.low_hz
    high_hz: float = _FRONT_END.high_hz
    cepstra: int = _FRONT_END.cepstra
    deltas: int = _FRONT_END.deltas
    floor_db: float = _FRONT_END.floor_db
    subtract_mean: bool = _FRONT_END.subtract_mean

    @model_validator(mode="after")
    def _possible(self) -> Self:
        self.build()
        return self

    def build(self) -> FrontEnd:
        return FrontEnd(**self.model_dump())


class WorldTable(Table):
    units: Annotated[Literal["words", "ubm", "phones", "alisp"], Lower] = "words"
    gaussians: int = Field(default=4, ge=1, le=4096)
    frames_a_state: float = Field(default=FRAMES_A_WORD_STATE, ge=1)
    alisp_units: int = Field(default=48, ge=2, le=1000)
    lexicon: str | None = None


class ClientTable(Table):
    estimate: Annotated[Literal["map", "ml"], Lower] = "map"
    means: Relevance = 6
    shift: Relevance = 12
    weights: Relevance = 0
    transitions: Relevance = 0
    variances: Annotated[str, _readable_by(partial(pick, VARIANCES))] = "scaling(1)"
    path: Annotated[str, _readable_by(partial(pick, PATHS))] = "synchronous(0)"
    iterations: int = Field(default=1, ge=1, le=100)

    def build(self) -> Estimation:
        relevances = {
            name: getattr(self, name) or None for name in ("means", "shift", "weights", "transitions")
        }
        update = Map(**relevances) if self.estimate == "map" else maximise
        return Estimation(
            update, pick(VARIANCES, self.variances), pick(PATHS, self.path).weight, self.iterations
        )


class Trained(Table):
    """A system whose world the recipe trains."""

    mode: Annotated[Literal["fixed", "password"], Lower] = "fixed"
    graph: bool = False
    front_end: FrontEndTable = FrontEndTable()
    world: WorldTable = WorldTable()
    client: ClientTable = ClientTable()
    alignment: Annotated[str, _readable_by(partial(pick, ALIGNERS))] = "synchronous(0)"
    normaliser: Annotated[str, _readable_by(chain)] = "length"
    cohort: int = Field(default=100, ge=2)
    handset: Annotated[Literal["label", "classifier"], Lower] = "label"

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.mode == "fixed" and self.world.units == "alisp":
            raise SettingError('ALISP units have no spelling; give mode = "password"')
        return self


class Product(Table):
    """A system that is `picasso score` with a finished world model."""

    model: str
    mode: Annotated[Mode, Lower] = "password"
    transcriber: Annotated[str | None, Lower] = None
    graph: bool = False


class Population(BaseModel):
    """The utterances with a wanted value in each named column."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    columns: dict[str, Annotated[list[str], Listed]]
    folds: int | None = Field(default=None, ge=2)

    @model_validator(mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        columns = plain_keys(given)
        return {"folds": columns.pop("folds", None), "columns": columns}


class Populations(Table):
    world: Population = Population.model_validate({"split": "train"})
    pseudo_impostor: Population | None = None
    development: Population | None = None
    test: Population | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.world.folds or (self.pseudo_impostor and self.pseudo_impostor.folds):
            raise SettingError("only development and test have folds; move the key there")
        return self

    @property
    def tried(self) -> dict[str, Population]:
        """Those that give trials."""
        named = {"development": self.development, "test": self.test}
        given = {role: population for role, population in named.items() if population}
        return given or {"test": Population.model_validate({"split": "eval"})}


class CorpusTable(Table):
    path: str | dict[str, str] | None = None
    enrol: str | None = None
    trials: str | None = None
    takes: Annotated[list[Annotated[int, Field(ge=1)]], Listed] = []
    nontargets: int = Field(default=30, ge=1)
    kinds: Annotated[list[Annotated[Literal["ic", "tw", "iw"], Lower]], Listed] = []
    across: str | None = None
    join: bool = False
    features: str | None = None
    handsets: str = "telephone"
    populations: Populations | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.enrol and not self.trials:
            raise SettingError("enrol goes with a trial list; give trials too")
        if self.join and (self.trials or self.features):
            raise SettingError("join makes new recordings, which have no trials or features; leave one out")
        return self


class Costs(Table):
    impostor_prior: float = DEFAULT_RISK.impostor_prior
    cost_fa: float = DEFAULT_RISK.cost_fa
    cost_fr: float = DEFAULT_RISK.cost_fr

    @model_validator(mode="after")
    def _possible(self) -> Self:
        self.build()
        return self

    def build(self) -> Risk:
        return Risk(**self.model_dump())


class Settings(Table):
    """A whole file, before its systems' sweeps are expanded."""

    title: str | None = None
    corpora: dict[str, CorpusTable] = Field(min_length=1)
    populations: Populations = Populations()
    costs: Costs = Costs()
    defaults: dict[str, Any] = {}
    systems: dict[str, dict[str, Any]] = Field(default={"default": {}}, min_length=1)
    baseline: str | None = None
    compare: list[tuple[str, str]] = []
    resamples: int = Field(default=1000, ge=0, le=100_000)
    save_frames: bool = False
