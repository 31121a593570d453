"""Draws a `SphereScene` with OpenGL: two spheres, or a point cloud."""
