"""Picasso's speed, beside its peers. Run `python -m benchmarks` from the top of the checkout."""
