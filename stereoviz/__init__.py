"""Atom pairs and dictionary learning for spherical stereo images."""

__version__ = "0.1.0"
