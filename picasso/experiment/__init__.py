"""Experiments: training stages, batch scoring, recipes and their cache."""
