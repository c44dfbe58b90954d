"""Recipes, and the strategies that only they use."""
