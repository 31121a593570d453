"""The Compress layout."""
