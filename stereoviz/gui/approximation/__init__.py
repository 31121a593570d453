"""The spheres rebuilt from atoms, the strip that controls them, and their export as an animation."""
