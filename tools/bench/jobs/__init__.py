"""A job is a function of (graph, programs) that yields contests, and bench.JOBS names it."""
