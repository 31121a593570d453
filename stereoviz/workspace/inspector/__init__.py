"""Explaining one correspondence, or one probed point."""
