"""`make bench`, and the results of the papers' systems."""
