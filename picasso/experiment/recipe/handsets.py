"""The handset of each recording: its label or, where there is none, a classifier's answer."""

from collections.abc import Callable, Sequence

from picasso.corpus import Utterance
from picasso.experiment.handset import HandsetClassifier
from picasso.experiment.recipe.features import Features


def find_handsets(
    utterances: Sequence[Utterance],
    teachers: Callable[[], Sequence[Utterance]],
    analyse: Callable[[Sequence[Utterance]], Features],
    *,
    labels: bool,
) -> dict[str, str]:
    """With `labels`, only the unlabelled are classified. The classifier learns from `teachers()`."""
    found = {utterance.id: utterance.handset for utterance in utterances if labels and utterance.handset}
    if unknown := [utterance for utterance in utterances if utterance.id not in found]:
        labelled = [utterance for utterance in teachers() if utterance.handset]
        frames = analyse(labelled).frames
        labelled = [utterance for utterance in labelled if utterance.id in frames]
        classify = HandsetClassifier.fit([frames[u.id] for u in labelled], [u.handset for u in labelled])
        found |= {id: classify(each) for id, each in analyse(unknown).frames.items()}
    return found
