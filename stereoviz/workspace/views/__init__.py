"""How the spheres are displayed: the view mode, the image layer and the active tool."""
