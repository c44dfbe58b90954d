"""HTK's text HMM definitions: one stream of diagonal Gaussians, with ~o, ~h, ~s, ~t and ~v macros."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.errors import FormatError, SettingError, reading
from picasso.hmm import Hmm, Mixtures, Topology
from picasso.output import StrPath, whole_file

MAX_BYTES = 500_000_000
# Macros let a small file stand for huge models, so the numbers in the result have a limit of their own.
MAX_VALUES = 250_000_000
# HTK can end a path only by leaving the model, so a final state is written with at least this way out.
MIN_EXIT = 1e-4

_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*"|<[^<>\s]*>|~[a-z]|[^\s<~]+|\S""")
_KIND = re.compile(r"<(LPC|LPREFC|LPCEPSTRA|LPDELCEP|IREFC|MFCC|FBANK|MELSPEC|USER|PLP)(_[0ACDEKNOTVZ])*>")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_SCOPE = "only one stream of diagonal Gaussians can be read, with ~o, ~h, ~s, ~t and ~v macros"

State = list[tuple[float, NDArray, NDArray]]  # each Gaussian's weight, mean and variance


def read_hmms(*paths: StrPath) -> dict[str, Hmm]:
    """The models that the files define, by name. A file may use the macros of those before it.

    States that may exit are final. The probability of exiting, or of passing a tee model by, is what
    the remaining probabilities lack of 1, and is no part of a likelihood.

    >>> phones = read_hmms("macros", "hmmdefs")
    """
    parser = _Parser()
    for path in paths:
        parser.read(Path(path))
    if not parser.macros["~h"]:
        raise FormatError(f"{', '.join(map(str, paths))}: no HMM is defined; add the file with <BeginHMM>")
    return parser.macros["~h"]


def write_hmms(path: StrPath, models: Mapping[str, Hmm], *, kind: str = "USER") -> None:
    """Write models of one dimension to a master macro file. `kind` is HTK's, such as `MFCC_0_D_A`.

    A mixture that states share becomes a ~s macro. Rows of transitions are scaled to sum to 1.
    """
    sizes = {model.mixtures.dimensions for model in models.values()}
    if len(sizes) != 1 or not all(models):
        raise SettingError(f"{path}: needs one or more models, each with a name, all of one dimension")
    if not _KIND.fullmatch(f"<{kind.upper()}>"):
        raise SettingError(f"{kind!r} is no HTK parameter kind; use one such as USER or MFCC_0_D_A")
    size = sizes.pop()
    with whole_file(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        print(f"~o\n<STREAMINFO> 1 {size}\n<VECSIZE> {size}<NULLD><{kind.upper()}><DIAGC>", file=file)
        for name, model in models.items():
            print(*_model_lines(name, model), sep="\n", file=file)


class _Parser:
    """Recursive descent over the grammar in the HTK Book's chapter on HMM definition files."""

    def __init__(self) -> None:
        self.macros: dict[str, dict[str, Any]] = {"~h": {}, "~s": {}, "~t": {}, "~v": {}}
        self.dimensions = self.values = 0

    def read(self, path: Path) -> None:
        try:
            with reading(path):
                if path.stat().st_size > MAX_BYTES:
                    raise FormatError(f"{path}: larger than {MAX_BYTES:,} bytes; split the model set")
                text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise FormatError(
                f"{path}: not UTF-8 text; if it is binary, save it by HHEd without -B"
            ) from None
        self.matches, self.token, self.start, self.place = _TOKEN.finditer(text), "", 0, 0
        self.take()
        bodies = {"~h": self.model, "~s": self.state, "~t": self.transitions, "~v": self.variance}
        try:
            # A number past float32 becomes infinite, and the models refuse that.
            with np.errstate(over="ignore", invalid="ignore"):
                while self.token:
                    if self.accept("~o"):
                        self.options()
                    elif self.token.upper() == "<BEGINHMM>":
                        self.define("~h", path.name, self.model)
                    elif (macro := self.token) in bodies:
                        self.take()
                        self.define(macro, self.name(), bodies[macro])
                    else:
                        raise self.unexpected("a macro or <BeginHMM>")
        except SettingError as error:
            raise FormatError(f"{path}, line {text.count(chr(10), 0, self.place) + 1}: {error}") from None

    def define(self, macro: str, name: str, body: Callable[[], Any]) -> None:
        if name in self.macros[macro]:
            raise SettingError(f"{macro} {name!r} is defined twice; remove one")
        self.macros[macro][name] = body()

    def options(self) -> None:
        while True:
            if self.accept("<STREAMINFO>"):
                self.only_one("streams")
                self.size()
            elif self.accept("<VECSIZE>"):
                self.size()
            elif self.accept("<HMMSETID>"):
                self.name()
            elif self.token.upper() in ("<DIAGC>", "<NULLD>") or _KIND.fullmatch(self.token.upper()):
                self.take()
            else:
                return

    def model(self) -> Hmm:
        self.expect("<BeginHMM>")
        self.options()
        self.expect("<NumStates>")
        count = self.count()
        self.options()
        states: dict[int, State] = {}
        while self.accept("<STATE>"):
            if (number := self.count()) in states or not 1 < number < count:
                raise SettingError(f"state {number} is repeated, or is not one of 2 to {count - 1}")
            states[number] = self.reference("~s") if self.accept("~s") else self.state()
        matrix = self.reference("~t") if self.accept("~t") else self.transitions()
        self.expect("<EndHMM>")
        if len(states) != count - 2 or len(matrix) != count:
            raise SettingError(f"<NumStates> {count} needs states 2 to {count - 1} and <TransP> {count}")
        distinct = {id(state): state for _, state in sorted(states.items())}
        shape = len(distinct), max(map(len, distinct.values())), self.dimensions
        self.values += 2 * shape[0] * shape[1] * shape[2] + matrix.size
        if self.values > MAX_VALUES:
            raise SettingError(f"the models hold more than {MAX_VALUES:,} numbers; split the model set")
        weights, means = np.zeros(shape[:2], np.float32), np.zeros(shape, np.float32)
        variances = np.ones_like(means)
        for m, state in enumerate(distinct.values()):
            for k, gaussian in enumerate(state):
                weights[m, k], means[m, k], variances[m, k] = gaussian
        places = {key: m for m, key in enumerate(distinct)}
        emitters = [places[id(states[number])] for number in range(2, count)]
        topology = Topology.from_matrix(emitters, matrix[0, 1:-1], matrix[1:-1, -1] > 0, matrix[1:-1, 1:-1])
        return Hmm(Mixtures(weights, means, variances), topology)

    def state(self) -> State:
        count = self.count() if self.accept("<NUMMIXES>") else 1
        if self.accept("<SWEIGHTS>"):
            self.only_one("streams")
            self.only_one("stream weight")
        if self.accept("<STREAM>"):
            self.only_one("stream number")
        # HTK leaves out the Gaussians whose weight has vanished.
        gaussians = {}
        while self.accept("<MIXTURE>"):
            if (number := self.count()) in gaussians or number > count:
                raise SettingError(f"<Mixture> {number} is repeated, or past <NumMixes> {count}")
            gaussians[number] = self.gaussian(self.number())
        return [gaussians[number] for number in sorted(gaussians)] or [self.gaussian(1.0)]

    def gaussian(self, weight: float) -> tuple[float, NDArray, NDArray]:
        self.expect("<Mean>")
        mean = self.numbers(self.size())
        variance = self.reference("~v") if self.accept("~v") else self.variance()
        if self.accept("<GCONST>"):
            self.number()
        return weight, mean, variance

    def variance(self) -> NDArray:
        self.expect("<Variance>")
        return self.numbers(self.size())

    def transitions(self) -> NDArray:
        self.expect("<TransP>")
        if (count := self.count()) < 3:
            raise SettingError("<TransP> needs an entry state, an emitting state and an exit state")
        matrix = self.numbers(count * count).reshape(count, count)
        rows = matrix[:-1]
        if rows[:, 0].any() or not (rows.min() >= 0 and np.abs(rows.sum(axis=1) - 1).max() <= 0.01):
            raise SettingError("<TransP> needs rows of probabilities that sum to 1, and none into state 1")
        return matrix

    def reference(self, macro: str) -> Any:
        if (name := self.name()) not in self.macros[macro]:
            raise SettingError(f"{macro} {name!r} is not defined; give the file that defines it first")
        return self.macros[macro][name]

    def name(self) -> str:
        if not (text := re.sub(r"""^(["'])(.*)\1$""", r"\2", self.token)) or self.token[0] in "<~":
            raise self.unexpected("a name")
        self.take()
        plain = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], text.encode())
        return plain.decode(errors="backslashreplace")

    def size(self) -> int:
        size = self.count()
        if self.dimensions not in (0, size):
            raise SettingError(f"vectors of {size} and of {self.dimensions} values cannot be in one set")
        self.dimensions = size
        return size

    def only_one(self, what: str) -> None:
        if (value := self.number()) != 1:
            raise SettingError(f"{what}: {value:g} in place of 1; {_SCOPE}")

    def count(self) -> int:
        if not re.fullmatch(r"0{0,4}[1-9][0-9]{0,4}", self.token):
            raise self.unexpected("a count from 1 to 99999")
        return int(self.take())

    def numbers(self, count: int) -> NDArray:
        return np.array([self.number() for _ in range(count)])

    def number(self) -> float:
        try:
            value = float(self.token)
        except ValueError:
            raise self.unexpected("a number") from None
        self.take()
        return value

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword.upper()):
            raise self.unexpected(keyword)

    def accept(self, keyword: str) -> bool:
        return keyword in (self.token, self.token.upper()) and bool(self.take())

    def take(self) -> str:
        """Move on by one token, and return the one passed. The end of the file is an empty token."""
        passed, self.place, match = self.token, self.start, next(self.matches, None)
        self.token, self.start = (match[0], match.start()) if match else ("", self.start)
        return passed

    def unexpected(self, wanted: str) -> SettingError:
        self.place = self.start
        found = repr(self.token[:40]) if self.token else "the end of the file"
        advice = f"; {_SCOPE}" if self.token.startswith(("<", "~")) else ""
        return SettingError(f"expected {wanted}, but found {found}{advice}")


def _model_lines(name: str, model: Hmm) -> Iterator[str]:
    emitters = model.topology.emitters
    shared = {m: f"~s {_quoted(f'{name}_{m}')}" for m in np.flatnonzero(np.bincount(emitters) > 1).tolist()}
    for m, macro in shared.items():
        yield from (macro, *_state_lines(model.mixtures, m))
    yield f"~h {_quoted(name)}\n<BEGINHMM>\n<NUMSTATES> {len(emitters) + 2}"
    for number, m in enumerate(emitters.tolist(), 2):
        yield f"<STATE> {number}"
        yield from [shared[m]] if m in shared else _state_lines(model.mixtures, m)
    yield from (f"<TRANSP> {len(emitters) + 2}", *map(_row, _transitions(model.topology)), "<ENDHMM>")


def _state_lines(mixtures: Mixtures, m: int) -> Iterator[str]:
    used, size = np.flatnonzero(mixtures.weights[m]), mixtures.dimensions
    if len(used) > 1:
        yield f"<NUMMIXES> {len(used)}"
    for number, k in enumerate(used, 1):
        if len(used) > 1:
            yield f"<MIXTURE> {number} {mixtures.weights[m, k]:.8e}"
        yield f"<MEAN> {size}\n{_row(mixtures.means[m, k])}"
        yield f"<VARIANCE> {size}\n{_row(mixtures.variances[m, k])}"
        yield f"<GCONST> {np.log(2 * np.pi * mixtures.variances[m, k].astype(np.float64)).sum():.8e}"


def _transitions(topology: Topology) -> NDArray:
    """(S + 2, S + 2), with HTK's entry and exit states."""
    matrix = np.pad(topology.as_matrix(), 1)
    matrix[0, 1:-1] = topology.initial
    lacking = 1 - matrix.sum(axis=1)
    matrix[0, -1] = lacking[0] if lacking[0] > MIN_EXIT else 0
    matrix[1:-1, -1] = np.where(topology.final, np.maximum(lacking[1:-1], MIN_EXIT), 0)
    matrix[:-1] += np.diag(~matrix.any(axis=1))[:-1]  # a dead end loops
    matrix[:-1] /= matrix[:-1].sum(axis=1, keepdims=True)
    return matrix


def _row(values: NDArray) -> str:
    return "".join(f" {value:.8e}" for value in values.tolist())


def _quoted(name: str) -> str:
    """In quotes, and with octal escapes for all but plain ASCII, as HTK writes names."""
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in name.encode())
    return f'"{"".join(plain)}"'
