"""The parts of `benchmarks.window_speed`."""
