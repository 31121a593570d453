"""Estimating the relative pose from the images, and checking a given one against them."""
