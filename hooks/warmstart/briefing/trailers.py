"""What a commit message says as a checkpoint. A squash may bury several, and indent them."""

import re

from warmstart.evidence.summary import Summary, parse_summary


def checkpoints(message: str) -> list[str]:
    """The ids of the handoffs that it names."""
    return re.findall(r"(?m)^[ \t]*Checkpoint: (.+) \(\d+ done, \d+ pending, \d+ next\)", message)


def runs(message: str) -> list[Summary]:
    """The test runs that it reports."""
    lines = re.findall(r"(?m)^[ \t]*(Verified: .*)", message)
    return [found for line in lines if (found := parse_summary(line)) and found.code]
