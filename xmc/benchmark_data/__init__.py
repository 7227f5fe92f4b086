"""Plain readers of the outside benchmarks, for the leakage check and for evaluation."""
