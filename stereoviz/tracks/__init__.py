"""Many views in one frame: view registration, track building and the dense cloud."""
