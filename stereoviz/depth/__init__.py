"""The scene as a surface of slanted planes, and the depth map that follows from it."""
