"""Exporting the views and the plots."""
