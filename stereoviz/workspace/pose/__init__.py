"""The relative pose of the open image pair."""
