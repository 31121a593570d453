"""Widgets and drawing."""
