"""Runs trained networks: for phones, for voices, and from outside."""
