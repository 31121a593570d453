"""Opening an image pair, from files, a drop or the lens dialog."""
