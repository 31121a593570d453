"""Browsing the image pairs of a data set."""
