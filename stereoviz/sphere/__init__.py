"""Images on the sphere: levels, patches, whitening, and stereo pairs with their truth."""
