"""Matching pursuit, alone and over two views."""
