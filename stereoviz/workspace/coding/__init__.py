"""Distributed coding of the open image pair, for the Compress layout."""
