"""Photographs, masks and range images."""
