"""The agents' files, as the real template renders them."""

import functools
import tempfile
from pathlib import Path

from support.source import TEMPLATE, copy_parts

AGENTS = ("claude", "codex", "gemini", "cursor", "opencode", "kilo", "qwen", "pi", "copilot")


@functools.cache
def rendered(agents=AGENTS, mcp=True, memory=True):
    """The text of each file, by path."""
    import copier

    with tempfile.TemporaryDirectory() as scratch:
        source, seeded = Path(scratch, "source"), Path(scratch, "app")
        copy_parts(source, TEMPLATE)
        answers = {"agents": list(agents), "mcp": mcp, "memory": memory}
        copier.run_copy(str(source), seeded, answers, defaults=True, quiet=True)
        files = [path for path in seeded.rglob("*") if path.is_file()]
        return {path.relative_to(seeded).as_posix(): path.read_text("utf-8") for path in files}
