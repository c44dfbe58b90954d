"""Attempts that are counted and limited: locks, replays, history, keys and the policy."""
