"""The two papers' comparisons: their systems, the queue that runs them, and their analyses."""
