"""`picasso run`: an experiment described in one file."""

from picasso.experiment.recipe.reading import Recipe, read_recipe
from picasso.experiment.recipe.running import run_recipe

__all__ = ["Recipe", "read_recipe", "run_recipe"]
