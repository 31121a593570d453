"""The distributed stereo coder and its stream."""
