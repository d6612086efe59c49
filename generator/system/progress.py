"""How long jobs tell their caller what they are doing, since only the command line prints."""


class Progress:
    """Reports nothing. The command line overrides it."""

    def stage(self, name: str, total: int | None = None) -> None:
        """A new stage begins, of `total` steps if that is known."""

    def advance(self, steps: int = 1) -> None:
        """Steps of the current stage are done."""

    def say(self, message: str) -> None:
        """Something that the operator should know now."""
