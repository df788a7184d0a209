"""How a study tells a front end of its progress."""


class Observer:
    """Ignores everything. Front ends override the methods."""

    def progress(self, stage: str, done: int, total: int) -> None:
        """Called with `done` 0 when a stage starts, then after each piece of its work."""

    def activity(self, text: str) -> None:
        """How a slow reply is getting on, between two pieces of work."""

    def notice(self, sentence: str) -> None:
        """Something that the user should know now."""
