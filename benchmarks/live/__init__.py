"""Benchmarks of the service and its streams."""
