"""Learning in the window: its controls, the batch on the spheres, the plots and the gallery."""
