"""Calibrations as other tools write them. `read` gives the cameras, and `formats` has the parsers."""
