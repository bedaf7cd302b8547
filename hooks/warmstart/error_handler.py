"""Turn any failure of an entry point into a message and an exit code, never a traceback."""

import atexit
import functools
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence

from warmstart.errors import WarmstartError
from warmstart.skipped_files import SkippedFiles
from warmstart.text.terminal import printable

_EXIT_CANNOT_RUN = 2
_EXIT_INTERRUPTED = 130
_EXIT_PIPE_CLOSED = 141


def tune_gc() -> None:
    """Make garbage collection rare. A hook has little garbage, but spends 10% of its time on it."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def entry_point(main: Callable[[Sequence[str]], int]) -> Callable[..., int]:
    """Wrap `main` with error handling. The wrapper's `argv` defaults to the process's own."""

    @functools.wraps(main)
    def wrapper(argv: Sequence[str] | None = None) -> int:
        _use_utf8()
        try:
            with SkippedFiles() as skipped:
                code = main(sys.argv[1:] if argv is None else argv)
            sys.stdout.flush()
            for line in skipped.lines():
                print(line, file=sys.stderr)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _EXIT_PIPE_CLOSED
        except KeyboardInterrupt:
            return _EXIT_INTERRUPTED
        except Exception as error:
            if os.environ.get("WARMSTART_DEBUG"):
                raise
            print(f"warmstart: {printable(str(as_user_error(error)))}", file=sys.stderr)
            return _EXIT_CANNOT_RUN
        return code

    return wrapper


def as_user_error(error: Exception) -> WarmstartError:
    """Convert any exception to an error with a cause and a fix."""
    if isinstance(error, WarmstartError):
        return error
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return WarmstartError(cause, "check the path, its permissions and the free disk space")
    return WarmstartError(
        f"internal error: {type(error).__name__}: {error}",
        "run it again with WARMSTART_DEBUG=1, and report the traceback",
    )


def _use_utf8() -> None:
    """Print UTF-8 whatever the locale, since a logbook may be in any language."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
