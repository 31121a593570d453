"""The ray tracer: furnished rooms with ground-truth poses and ranges."""
