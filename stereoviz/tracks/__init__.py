"""Many views in one frame: view registration and track building."""
