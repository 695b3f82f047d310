"""The root of every error that a user can put right, and the words for pydantic's."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ReviewlensError(Exception):
    """Says in one line what is wrong, where, and what to do. It never quotes a review."""


def first_problem(error: "ValidationError") -> str:
    """Where the first fault lies and what it is. pydantic's own message would quote the input."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {message}" if problem["loc"] else message
