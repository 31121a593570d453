"""Finding correspondences, and filtering, sorting and selecting them."""
