"""Widgets that several features use, and how a widget follows the workspace."""
