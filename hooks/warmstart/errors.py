"""Define the one exception that is shown to users."""


class WarmstartError(Exception):
    """Report a cause and its fix. It is printed without a traceback, and the exit code is 2."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n  fix: {self.fix}"
