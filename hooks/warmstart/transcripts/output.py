"""What a shell tool's output says about the command."""

import re

# Codex puts the status above the output, and Gemini CLI and Qwen Code put it below.
STATUS = re.compile(r"^(?:Exit code:?|Process exited with code) (-?\d{1,9})\b", re.I | re.M)
FRAME = re.compile(
    r"(Exit code|Process (exited|Group)|Command exited|Command:|Directory:|Signal:|Wall time"
    r"|Background PIDs|Chunk ID|Original token|Error: \(none\)|Output:( \(empty\))?$|</?\w+>$)",
    re.IGNORECASE,
)
TROUBLE = re.compile(r"error|fail|fatal|panic|denied|not found|no such", re.IGNORECASE)
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
LONGEST_LINE = 1000


def exit_codes(output: str) -> list[int]:
    """Every exit status that `output` states on a line of its own."""
    return [int(code) for code in STATUS.findall(output)]


def complaint(output: str) -> str:
    """The last line that speaks of trouble, or else the last line."""
    lines = [
        line.removeprefix("Output: ")
        for line in map(str.strip, COLOUR.sub("", output).splitlines()[-200:])
        if 0 < len(line) <= LONGEST_LINE and not FRAME.match(line)
    ]
    return ([""] + (list(filter(TROUBLE.search, lines)) or lines))[-1]
