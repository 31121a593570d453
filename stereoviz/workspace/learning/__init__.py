"""Dictionary learning: runs, their settings and their evaluation."""
