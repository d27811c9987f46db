"""Running agents on benchmarks."""
