"""The window: widgets and drawing. Its folders mirror those of `stereoviz.workspace`."""
