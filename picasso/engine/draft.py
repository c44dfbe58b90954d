"""The one enrolment. The API, sessions, `score`, training and recipes all make their clients with it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from picasso.audio.fingerprints import mark
from picasso.client import ClientModel, enrol
from picasso.client.separating import separate
from picasso.client.vectors import gathered, heard_by
from picasso.client.words import Said, cut_strings, infer_word
from picasso.engine.strangeness import of_enrolment
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import EnrolmentError
from picasso.lazy import cached_property
from picasso.world import Extractor, Phrase, Take, infer_phrase, look_up_phrase
from picasso.world.voices import Vector

# Time and memory grow with the square of a password's length, and nobody needs one as long as this.
MAX_PASSWORD_SECONDS = 20.0


class Cut(NamedTuple):
    """A take, cut into its words. A password is one word."""

    name: str
    mark: bytes  # of its recording
    words: tuple[str, ...]
    pieces: Sequence[Take]
    whole: dict[str, Vector]  # by voice: its vectors, if it is a string of words


class Piece(NamedTuple):
    """One saying of a word."""

    number: int  # its take's place among the draft's takes
    heard: Take
    own: Take  # the same without the sounds that the line put into other takes too


class Draft:
    """A client in the making, from new `takes` and from `earlier` ones, which are numbered first.

    It makes the best of whatever it is given, and `screening.screen` says whether that is good enough. Each
    step is taken when it is first needed, and raises `EnrolmentError` if it cannot be. A password is looked
    up if its `text` is given, and with `graph` it keeps each take's variant.
    """

    def __init__(
        self,
        extractor: Extractor,
        takes: Sequence[Said],
        *,
        transcriber: str,
        text: str | None = None,
        graph: bool = False,
        earlier: Sequence[Cut] = (),
    ) -> None:
        self.extractor, self.transcriber, self.text, self.graph = extractor, transcriber, text, graph
        self.earlier, self.takes = earlier, dict(enumerate(takes, len(earlier)))

    @cached_property
    def cuts(self) -> dict[int, Cut]:
        """Those of the takes that can be used, by number."""
        cuts, strings = dict(enumerate(self.earlier)), {}

        def add(number: int, pieces: Sequence[Take]) -> None:
            answer, words = self.takes[number]
            whole = heard_by(answer.take) if len(words) > 1 else {}
            cuts[number] = Cut(answer.take.name, mark(answer.recording), words or (PASSWORD,), pieces, whole)

        for number, (answer, words) in self.takes.items():
            if not answer.take.has_speech:
                continue
            if len(words) > 1:
                strings[number] = self.takes[number]
            elif words or answer.take.frames.speech_seconds <= MAX_PASSWORD_SECONDS:
                add(number, [answer.take])
        if strings:
            known = {word: [take for _, take in found] for word, found in _by_word(cuts).items()}
            for each in cut_strings(self.extractor, strings, known, transcriber=self.transcriber).items():
                add(*each)
        return dict(sorted(cuts.items()))

    @cached_property
    def pieces(self) -> dict[str, list[Piece]]:
        """By word."""
        pieces = {}
        for word, found in sorted(_by_word(self.cuts).items()):
            heard = [(number, take) for number, take in found if len(take.frames)]
            own = separate([take for _, take in heard])
            pieces[word] = [Piece(*each, part) for each, part in zip(heard, own, strict=True)]
        return pieces

    @cached_property
    def models(self) -> dict[str, ClientModel]:
        """By word."""
        if not self.pieces:
            raise EnrolmentError("no take has speech; record them again", code="no-speech")
        models = {}
        for word, pieces in self.pieces.items():
            # A list may name one recording twice, and then it is all that there is.
            takes = [each.own for each in pieces if each.own.has_speech or each.own is each.heard]
            takes = takes or [each.heard for each in pieces]
            models[word] = enrol(self.extractor, self._phrase(word, takes), takes)
        return models

    @property
    def voiceprint(self) -> Voiceprint:
        strange = of_enrolment([each.heard for pieces in self.pieces.values() for each in pieces])
        strings = gathered([cut.whole for cut in self.cuts.values()])
        voiceprint = Voiceprint(self.models, strangeness=strange, strings=strings)
        return voiceprint.knowing(cut.mark for cut in self.cuts.values())

    def _phrase(self, word: str, takes: Sequence[Take]) -> Phrase:
        if word != PASSWORD:
            return infer_word(self.extractor, word, takes, self.transcriber)
        if self.text is None:
            return infer_phrase(self.extractor, takes, transcriber=self.transcriber, graph=self.graph)
        return look_up_phrase(self.extractor, takes, self.text, transcriber=self.transcriber)


def _by_word(cuts: dict[int, Cut]) -> dict[str, list[tuple[int, Take]]]:
    found = defaultdict(list)
    for number, cut in cuts.items():
        for word, take in zip(cut.words, cut.pieces, strict=True):
            found[word].append((number, take))
    return found
