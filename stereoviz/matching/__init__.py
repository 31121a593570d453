"""Patch placement, MVMP over the whole sphere, and verification of its correspondences."""
