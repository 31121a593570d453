"""The depth maps of the open image pair."""
