"""The ray tracer: furnished rooms with exact poses and ranges."""
