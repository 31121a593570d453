"""The theme, the layout, the first-run hints and the stored preferences."""
