"""The pose: its panel, its editor and its menu."""
