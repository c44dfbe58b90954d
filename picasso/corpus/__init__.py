"""Corpora, trial lists and score files, in our own tables and in the field's formats."""

from picasso.corpus.table import Table, parse_number, read_table, write_table

__all__ = ["Table", "parse_number", "read_table", "write_table"]
