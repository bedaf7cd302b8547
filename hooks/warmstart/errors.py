"""The one exception that users are meant to see."""


class WarmstartError(Exception):
    """Wrong usage, or something that cannot be judged. Printed without a traceback; exit 2."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n  fix: {self.fix}"
