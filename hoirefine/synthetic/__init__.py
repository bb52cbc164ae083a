"""Generated captures and deliberate faults, for the demo, the tests and the benchmarks."""
