"""Correcting a match by hand, and keeping the work: undo, the pointer's tools, saving and recovery."""
