"""Judging dictionaries: the paper's curves, and the score on held-out patches."""
