"""The spheres rebuilt from atoms: one atom pair at a time, or with the dictionaries of a run."""
