"""Time the committed warmstart beside its peers, and print the tables of docs/performance.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import age, branches, clones, commits, delivery, gate, journal, tables
from benchmarks.bench import Bench

TABLES = {
    "commit": commits.whole_commits,
    "hooks": tables.commit_hooks,
    "resume": tables.briefings,
    "install": commits.first_commits,
    "peers": tables.against_peers,
    "scale": tables.at_scale,
    "age": age.by_age,
    "refusal": age.refusals,
    "branches": branches.by_branches,
    "clones": clones.by_clones,
    "decisions": delivery.with_decisions,
    "gate": gate.by_checks,
    "journal": journal.by_call,
    "size": tables.by_size,
}


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--only", choices=TABLES, action="append", help="one table (repeats)")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="set up here, or reuse what is")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench((args.keep or Path(scratch)).resolve())
        if not bench.seed.path.exists():
            print("Installing warmstart and its peers", file=sys.stderr)
            bench.build()
        for name in args.only or TABLES:
            print_table(*TABLES[name](bench, args.rounds))


def print_table(header, *rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
