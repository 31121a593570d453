"""Browsing a data set on a map of its cameras."""
