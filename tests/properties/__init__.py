"""Properties that hold for any system. Each check takes a seed; `python -m properties RUNS` runs many."""
