"""Correspondences on the spheres and in the table, with their filter and settings."""
