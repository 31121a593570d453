"""Images on the sphere: levels, patches, whitening, and image pairs with their ground truth."""
