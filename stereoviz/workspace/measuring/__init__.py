"""Measuring distances, and setting the scale from a known one."""
