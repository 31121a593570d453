"""What the window shows and what a user may do to it, without Qt."""
