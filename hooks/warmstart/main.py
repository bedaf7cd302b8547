"""Start the `warmstart` command."""

import sys

from warmstart.error_handler import tune_gc


def main(argv: list[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    tune_gc()
    argv = sys.argv[1:] if argv is None else argv
    # `agent-hook` runs after every tool call of an agent, and cannot afford argparse.
    if argv[:1] == ["agent-hook"] and not {"-h", "--help"} & set(argv):
        from warmstart.agents.hook import main as run_agent_hook

        return run_agent_hook(argv[1:])
    from warmstart.cli.dispatch import dispatch

    return dispatch(argv)
