"""Using the window at random, and checking it after each step."""
