"""Two spheres and their marks, drawn from a frozen scene."""
