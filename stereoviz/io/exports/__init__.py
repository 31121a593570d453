"""Pairs and tracks for other tools: one module per format."""
