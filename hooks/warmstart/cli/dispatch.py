"""Choose the command to run, and import only that one."""

import argparse
import importlib
from collections.abc import Sequence

from warmstart.error_handler import entry_point

_DESCRIPTION = "A logbook for coding agents, kept true by git hooks and CI."
_COMMAND_GROUPS = {
    "every day": {
        "resume": "print the briefing for a new session",
        "verify": "run the tests and record the evidence",
        "decide": "record a decision",
        "handoff": "write or update the current handoff",
    },
    "look things up": {
        "status": "show the work in flight on every branch",
        "recall": "search decisions and handoffs, past ones too",
        "show": "show how a logbook file is understood",
    },
    "check and maintain the logbook": {
        "check": "check the logbook and the bootstrap contract",
        "repair": "redact a secret, remove hidden text or follow a renamed path",
        "tidy": "list landed work in the progress file and the decision log",
        "gate": "judge a pull request",
        "bootstrap": "prove that a fresh checkout can start, test and carry on",
    },
    "set up": {
        "init": "seed a new repository, or adopt an existing one",
        "update": "move to a newer revision of warmstart",
        "remove": "take warmstart out, and keep the logbook",
    },
    "measure": {
        "tokens": "count what a session start costs",
        "cost": "measure how long agents take to reach their first edit",
    },
    "for agents' settings": {
        "mcp": "serve the logbook to an agent over MCP",
        "agent-hook": "answer a coding agent's lifecycle hook",
    },
}
COMMANDS = [name for group in _COMMAND_GROUPS.values() for name in group]


@entry_point
def dispatch(argv: Sequence[str]) -> int:
    """Parse `argv` and run the command that it names."""
    name = argv[0] if argv and argv[0] in COMMANDS else _parse_command(argv)
    module = importlib.import_module(f"warmstart.cli.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(
        prog=f"warmstart {name}",
        description=module.__doc__,
        epilog="\n  ".join(("examples:", *module.EXAMPLES)),
        formatter_class=_formatter,
        allow_abbrev=False,  # or every prefix of a flag would be part of the interface
    )
    module.add_arguments(parser)
    parser._action_groups.append(parser._action_groups.pop(1))  # a command's own groups come first
    code: int = module.run(parser.parse_args(_join_dashed_values(parser, argv[1:])))
    return code


def _formatter(prog: str) -> argparse.HelpFormatter:
    """Return a help formatter of fixed width.

    Asking the terminal for its width would slow every command.
    """
    return argparse.RawDescriptionHelpFormatter(prog, width=100)


def _join_dashed_values(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> list[str]:
    """Join a flag to a value that starts with a dash, as `--flag=value`.

    Otherwise argparse would take the text in `--done '-v is fixed'` for a flag.
    """
    flags = parser._option_string_actions
    joined: list[str] = []
    for argument in arguments:
        action = flags.get(joined[-1]) if joined and "--" not in joined else None
        if action and action.nargs is None and argument.startswith("-") and argument not in flags:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _parse_command(argv: Sequence[str]) -> str:
    """Handle `--help`, `--version` and a command that is missing or unknown."""
    from importlib.metadata import version  # slow to import

    groups = (
        "\n  ".join((f"{title}:", *(f"{name:<12}{summary}" for name, summary in group.items())))
        for title, group in _COMMAND_GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        prog="warmstart",
        usage="%(prog)s COMMAND ...",
        description="\n\n".join((_DESCRIPTION, *groups)),
        epilog="Each command takes --help.",
        formatter_class=_formatter,
    )
    parser.add_argument("--version", action="version", version=f"warmstart {version('warmstart')}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    return str(parser.parse_args(argv[:1] or ["--help"]).command)
