"""Running a model on a benchmark, and scoring its predictions."""
