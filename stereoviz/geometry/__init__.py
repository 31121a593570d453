"""Rays, poses, camera models, epipolar geometry and triangulation."""
