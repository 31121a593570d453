"""The `sv.` functions: they open files and fill in defaults."""
