"""Asking for the lens of images that are not panoramas."""
