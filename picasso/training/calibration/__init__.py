"""The third stage: back ends, and the weights that turn measurements into ratios."""
