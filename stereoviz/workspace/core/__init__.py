"""The state store, background jobs, and what a feature registers. Nothing here knows any feature."""
