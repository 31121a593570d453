"""Reconstructing a whole data set: its cameras, tracks and dense cloud."""
