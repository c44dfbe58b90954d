"""Corpora to a world model or a calibration."""
