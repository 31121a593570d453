"""Saving the workspace, recent files, and recovery after a crash."""
