"""The table of pairs, and the filter above it."""
