"""Dictionary learning: its controls, plots, gallery and the batch on the spheres."""
