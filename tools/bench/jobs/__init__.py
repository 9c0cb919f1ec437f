"""One module a job. Its run(graph, programs) yields contests, and bench.JOBS names it."""
