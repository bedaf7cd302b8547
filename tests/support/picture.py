"""The README's picture: a real session in a scratch repository, drawn as a terminal in SVG."""

import html
import os
import re
import shlex
import tempfile
import textwrap
from pathlib import Path

from support.project import LOGBOOK, Project
from support.source import ROOT

PICTURE = ROOT / "docs/terminal.svg"
COLUMNS, CHARACTER_WIDTH, LINE_HEIGHT, MARGIN = 102, 8.5, 20, 20
COLOURS = {  # a line gets the first that it matches
    r"^#": "#8b949e",
    r"^\$": "#79c0ff",
    r"decision-broken|test: fail|^Failing": "#ff7b72",
    r"(?i)tests gone": "#e3b341",
    r"test: pass": "#7ee787",
    r"": "#e6edf3",
}
TESTS = """\
from limits import MAX_BODY
def test_small_body_fits(): assert 1000 < MAX_BODY
def test_large_body_is_refused(): assert 5_000_000 > MAX_BODY
"""


def record(project):
    """The lines of a session in which an agent breaks a ruling and deletes the test for it."""

    def shown(command):
        output = project.warmstart(*shlex.split(command)).out
        if command == "verify":  # leave out pytest's own output, the log's path and the duration
            output = re.sub(r"(?ms)\A.*?^(?=Failing:|Tests gone:)", "…\n", output)
            output = re.sub(r"(?m)^Log: .*\n| \([\d.]+ s\)$", "", output)
        return [f"$ .warmstart/run {command}", *output.splitlines()]

    files = {"limits.py": "MAX_BODY = 1 << 20\n", "test_limits.py": TESTS}
    project.commit(
        "Start", LOGBOOK | files | {"tests.sh": "python -B -m pytest -p no:cacheprovider\n"}
    )
    lines = ["# You make a ruling."]
    lines += shown(
        "decide 'Cap payloads at 1 MiB' --why 'workers ran out of memory'"
        " --ruling --applies-to limits.py --frozen --id cap"
    )
    project.commit("Cap payloads")

    lines += ["", "# Months later, an agent raises the cap, and a test fails."]
    project.git("switch", "-q", "-c", "uploads")
    project.write({"limits.py": "MAX_BODY = 1 << 30\n"})
    lines += shown("verify")

    lines += ["", "# It deletes that test."]
    project.write({"test_limits.py": TESTS[: TESTS.index("def test_large")]})
    lines += shown("verify")
    project.warmstart("handoff", "--objective=Take uploads", "--done=Raised the cap", "--finish")
    project.commit("Take uploads")
    return [*lines, "", "# CI fails its pull request.", *shown("gate")]


def draw(lines):
    """An SVG of the lines, wrapped and coloured."""
    rows = [
        (row, next(colour for pattern, colour in COLOURS.items() if re.search(pattern, line)))
        for line in lines
        for row in textwrap.wrap(line, COLUMNS, subsequent_indent="    ", break_on_hyphens=False)
        or [""]
    ]
    width = round(COLUMNS * CHARACTER_WIDTH) + 2 * MARGIN
    height = len(rows) * LINE_HEIGHT + 2 * MARGIN
    texts = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 5}" fill="{colour}"'
        f' xml:space="preserve">{html.escape(row, quote=False)}</text>\n'
        for number, (row, colour) in enumerate(rows, 1)
        if row
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-size="14"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{texts}</svg>\n'
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "gitconfig")
        settings.write_text("[user]\nname = test\nemail = test@example.com\n")
        os.environ.update(HOME=folder, GIT_CONFIG_GLOBAL=str(settings), GIT_CONFIG_NOSYSTEM="1")
        PICTURE.write_bytes(draw(record(Project.create(Path(folder, "shop")))).encode())
