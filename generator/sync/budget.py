"""The cap on a run's requests."""

import math

from ..remote.reader import HostDownError


class BudgetSpentError(HostDownError):
    """It ends the work on a source as a dead host does, but is no failure."""


class Budget:
    def __init__(self, requests: int | None) -> None:
        self.is_limited = requests is not None
        self.left: float = math.inf if requests is None else requests

    @property
    def is_spent(self) -> bool:
        return self.left <= 0

    def spend(self) -> None:
        if self.is_spent:
            raise BudgetSpentError
        self.left -= 1

    def charge(self) -> None:
        """For a request that is made whatever is left."""
        self.left -= 1
