"""The Edit menu and the tools that add correspondences and paint masks."""
