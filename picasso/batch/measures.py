"""Every measurement of a trial, for those who want to know why it failed."""

from collections.abc import Mapping, Sequence

from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.voiceprint import PASSWORD
from picasso.world.strings import Answer


def measure_names(model: WorldModel, *, prompted: bool) -> tuple[str, ...]:
    """For prompts, they are those of a whole answer that the calibration reads."""
    if prompted:
        return model.calibration.prompts.answer.reads
    return tuple(model.calibration.evidence.measurements(tuple(model.extractor.voices)))


def measurements(client: Judge, answer: Answer, prompt: Sequence[str]) -> Mapping[str, float]:
    """Of a trial that could be scored."""
    if client.strings:
        return client.model.calibration.prompts.summarise(client.strings.measure(answer, prompt).evidence)
    return client.model.calibration.evidence(client.scorers[PASSWORD], answer.take)
