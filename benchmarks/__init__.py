"""Side-by-side timings. `make bench` runs them all; `make bench ONLY=replay` runs one."""
