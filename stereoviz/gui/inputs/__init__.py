"""Opening an image pair: the Open dialog, drops and the lens dialog."""
