"""The image pairs and data sets that the benchmarks use."""
