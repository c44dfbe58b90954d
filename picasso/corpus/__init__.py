"""Corpora, trial lists and score files, in our own tables and in the field's formats."""

from picasso.corpus.ark import read_ark, read_scp, write_ark
from picasso.corpus.check import check_corpus
from picasso.corpus.columns import Categories
from picasso.corpus.enrolments import Enrolments, read_enrolments, write_enrolments
from picasso.corpus.htk import read_htk, write_htk
from picasso.corpus.lexicon import read_lexicon
from picasso.corpus.manifest import read_corpus, read_takes, write_corpus
from picasso.corpus.protocol import make_trials, select_test_split
from picasso.corpus.scan import scan_folder
from picasso.corpus.scores import Scores, read_scores, write_kaldi_scores
from picasso.corpus.table import parse_number, read_table, write_table
from picasso.corpus.trials import Trial, read_trials, write_trials
from picasso.corpus.utterance import Corpus, Utterance

__all__ = [
    "Categories",
    "Corpus",
    "Enrolments",
    "Scores",
    "Trial",
    "Utterance",
    "check_corpus",
    "make_trials",
    "parse_number",
    "read_ark",
    "read_corpus",
    "read_enrolments",
    "read_htk",
    "read_lexicon",
    "read_scores",
    "read_scp",
    "read_table",
    "read_takes",
    "read_trials",
    "scan_folder",
    "select_test_split",
    "write_ark",
    "write_corpus",
    "write_enrolments",
    "write_htk",
    "write_kaldi_scores",
    "write_table",
    "write_trials",
]
