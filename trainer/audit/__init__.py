"""Whether a set of labels can be trusted."""
