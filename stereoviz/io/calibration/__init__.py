"""Calibrations and poses as other tools write them: one module per format."""
