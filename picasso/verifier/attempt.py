"""One caller's try at being accepted, which may take several presentations."""

from picasso.audio import Recording, Source, load, same_recording
from picasso.decision import Risk
from picasso.errors import SettingError
from picasso.scoring import Scorer
from picasso.verifier.judging import Judgement, Result, conclude, judge
from picasso.verifier.model import WorldModel


class Attempt:
    """Takes presentations one at a time, until the decision is not `repeat`. It belongs to one caller.

    >>> attempt = verifier.attempt("alice")
    >>> while (result := attempt.present(record())).decision == "repeat":
    ...     say(PROMPTS[result.reason])
    """

    def __init__(self, model: WorldModel, scorer: Scorer, risk: Risk, limit: int) -> None:
        self._model, self._scorer, self._risk, self._limit = model, scorer, risk, limit
        self._recordings: list[Recording] = []
        self._judgements: list[Judgement] = []
        self.result: Result | None = None

    @property
    def finished(self) -> bool:
        return self.result is not None and self.result.decision != "repeat"

    def present(self, audio: Source) -> Result:
        """Hear one more presentation. Speech that this attempt has heard already changes nothing."""
        if self.finished:
            raise SettingError("this attempt has been decided; start a new one")
        recording = load(audio)
        if self.result is not None and any(same_recording(heard, recording) for heard in self._recordings):
            return self.result
        judgement = judge(self._model, self._scorer, self._model.world.hear(recording))
        self._judgements.append(judgement)
        if not judgement.fault:
            self._recordings.append(recording)
        self.result = conclude(self._model, self._judgements, self._risk, limit=self._limit)
        return self.result
