"""The depth layer, and the export of depth maps."""
