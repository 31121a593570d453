"""The pose panel, editor and menu."""
