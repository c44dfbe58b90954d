"""One caller's try at being accepted, which may take several presentations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from picasso.audio import Source, load, same_recording
from picasso.decision import Risk
from picasso.errors import SettingError
from picasso.verifier.judge import Judge
from picasso.verifier.judging import Digit, Judgement, Result, conclude
from picasso.world.strings import Answer


class Attempt:
    """Takes presentations one at a time, until the decision is not `repeat`. It belongs to one caller.

    >>> attempt = verifier.attempt("alice")
    >>> while (result := attempt.present(record())).decision == "repeat":
    ...     say(PROMPTS[result.reason])
    """

    def __init__(
        self,
        client: Judge,
        prompt: Sequence[str],
        risk: Risk,
        limit: int,
        learn: Callable[[Answer], bool] | None = None,
    ) -> None:
        """`learn` is offered the presentation that ends an accepted attempt, and says if it was used."""
        self._client, self._prompt, self._risk, self._limit, self._learn = client, prompt, risk, limit, learn
        self._answers: list[Answer] = []
        self._judgements: list[Judgement] = []
        self._digits: tuple[Digit, ...] = ()
        self.result: Result | None = None

    @property
    def finished(self) -> bool:
        return self.result is not None and self.result.decision != "repeat"

    def present(self, audio: Source) -> Result:
        """Hear one more presentation. Speech that this attempt has heard already changes nothing."""
        if self.finished:
            raise SettingError("this attempt has been decided; start a new one")
        recording, model = load(audio), self._client.model
        if self.result is not None and any(same_recording(a.recording, recording) for a in self._answers):
            return self.result
        answer = Answer(model.extractor, recording)
        hearing = self._client.hear(answer, self._prompt)
        self._judgements.append(hearing.judgement)
        if not hearing.judgement.fault:
            self._answers.append(answer)
            self._digits = hearing.digits
        result = conclude(model, self._judgements, self._risk, limit=self._limit)
        adapted = result.accepted and self._learn is not None and self._learn(self._answers[-1])
        self.result = replace(result, digits=self._digits, adapted=adapted)
        return self.result
