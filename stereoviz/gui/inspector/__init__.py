"""The selected pair, in pictures and numbers."""
