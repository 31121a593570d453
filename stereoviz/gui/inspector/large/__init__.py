"""The enlarged inspector: one correspondence across the whole window, for a projector."""
