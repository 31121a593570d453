"""The panel that explains the selected correspondence or a probed point."""
