"""Atoms, dictionaries, the transform Q and the epipolar distance W."""
