"""stereoviz's own file formats."""
