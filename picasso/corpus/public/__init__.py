"""Public corpora: where their makers keep them, and how each becomes audio with a manifest."""

from picasso.corpus.public.building import Built, get_corpora
from picasso.corpus.public.catalogue import SOURCES
from picasso.corpus.public.finding import (
    MissingCorpusError,
    data_folder,
    find_corpora,
    find_corpus,
    require_corpora,
    training_corpora,
)
from picasso.corpus.public.speakers import refuse_eval_speakers

__all__ = [
    "SOURCES",
    "Built",
    "MissingCorpusError",
    "data_folder",
    "find_corpora",
    "find_corpus",
    "get_corpora",
    "refuse_eval_speakers",
    "require_corpora",
    "training_corpora",
]
