"""Correcting a match by hand: rejections, additions, masks and undo."""
