"""The View menu: view modes, image layers and overlays."""
