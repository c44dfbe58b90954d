"""GMM-HMMs: models, statistics, updates and kernels. Knows nothing of speakers or files."""

from picasso.hmm.emissions import emissions, emissions_along
from picasso.hmm.exchange import from_hmmlearn, to_hmmlearn
from picasso.hmm.model import Hmm, Mixtures, Topology
from picasso.hmm.stack import Stack
from picasso.hmm.statistics import Moments, Statistics, accumulate, moments_along
from picasso.hmm.synchronous import Alignment, align, align_separately, follow, follow_many
from picasso.hmm.training import flat_start, reestimate, train
from picasso.hmm.update import maximise, split, update_mixtures, update_transitions
from picasso.hmm.viterbi import NoPathError, Path, decode, viterbi

__all__ = [
    "Alignment",
    "Hmm",
    "Mixtures",
    "Moments",
    "NoPathError",
    "Path",
    "Stack",
    "Statistics",
    "Topology",
    "accumulate",
    "align",
    "align_separately",
    "decode",
    "emissions",
    "emissions_along",
    "flat_start",
    "follow",
    "follow_many",
    "from_hmmlearn",
    "maximise",
    "moments_along",
    "reestimate",
    "split",
    "to_hmmlearn",
    "train",
    "update_mixtures",
    "update_transitions",
    "viterbi",
]
