"""Patch placement, verified atom pairs and pose estimation."""
