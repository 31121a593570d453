"""Correspondences, tracks and figures for other tools: one module per format."""
