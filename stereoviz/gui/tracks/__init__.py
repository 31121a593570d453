"""The controls that reconstruct a data set, show its scene and export it."""
