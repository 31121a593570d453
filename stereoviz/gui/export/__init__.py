"""Exporting correspondences, views and plots."""
