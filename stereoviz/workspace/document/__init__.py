"""Saving and loading workspace files."""
