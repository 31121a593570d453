"""Relative pose estimation and validation."""
