"""The root of every error that a user can put right."""


class ReviewlensError(Exception):
    """Says in one line what is wrong, where, and what to do. It never quotes a review."""
