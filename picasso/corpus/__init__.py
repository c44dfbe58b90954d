"""Corpora, trial lists and score files, in our own tables and in the field's formats."""

from picasso.corpus.enrolments import Enrolments, read_enrolments, write_enrolments
from picasso.corpus.lexicon import read_lexicon
from picasso.corpus.manifest import read_corpus, read_takes, write_corpus
from picasso.corpus.protocol import make_trials
from picasso.corpus.scores import Categories, Scores, read_scores, write_kaldi_scores
from picasso.corpus.table import Table, parse_number, read_table, write_table
from picasso.corpus.trials import Trial, TrialList, read_trials, write_trials
from picasso.corpus.utterance import Corpus, Utterance

__all__ = [
    "Categories",
    "Corpus",
    "Enrolments",
    "Scores",
    "Table",
    "Trial",
    "TrialList",
    "Utterance",
    "make_trials",
    "parse_number",
    "read_corpus",
    "read_enrolments",
    "read_lexicon",
    "read_scores",
    "read_table",
    "read_takes",
    "read_trials",
    "write_corpus",
    "write_enrolments",
    "write_kaldi_scores",
    "write_table",
    "write_trials",
]
