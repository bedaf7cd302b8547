"""Which command sets up, starts or tests the project."""

import shlex
from typing import Literal, NamedTuple

from warmstart.config import Config

Verb = Literal["setup", "start", "test"]


class Command(NamedTuple):
    """What to run from the top of the work tree, and the same as a person would type it."""

    argv: tuple[str, ...]
    label: str


def project_command(config: Config, verb: Verb) -> Command | None:
    """The configured command, or else the verb of `init.sh`. None if there is nothing to do."""
    script: str | None = getattr(config.commands, verb)
    if script is None:
        script = shlex.join([f"./{config.paths.init}", verb])
    script = script.strip()
    # The shell runs init.sh too: Windows cannot start a script by itself.
    return Command(("sh", "-c", script), script) if script else None
