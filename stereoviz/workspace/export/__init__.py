"""Writing correspondences and figures to files."""
