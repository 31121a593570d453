"""One module for each format, which recognises its files and parses them into a `Rig`."""
