"""Collect the unreadable files that a command goes on without, so that it can name them."""

from contextvars import ContextVar

from warmstart.errors import WarmstartError


class SkippedFiles:
    """Collect the errors of the unreadable files that a `with` block goes on without."""

    def __init__(self) -> None:
        self.errors: dict[str, WarmstartError] = {}  # by path

    def __enter__(self) -> "SkippedFiles":
        self._token = _skipped_files.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _skipped_files.reset(self._token)

    def lines(self) -> list[str]:
        """Return a line for each file, with the cause and the fix."""
        from warmstart.text.terminal import one_line  # the after-tool hook loads this module

        return [
            one_line(f"warmstart: skipped {error.cause}; {error.fix}")
            for error in self.errors.values()
        ]


_skipped_files: ContextVar[SkippedFiles] = ContextVar("skipped_files")


def skip_file(path: str, error: WarmstartError) -> None:
    """Note that a file is unreadable. Raise `error` if nothing would tell the user of that."""
    if not (skipped := _skipped_files.get(None)):
        raise error
    skipped.errors.setdefault(path, error)
