"""What a seeded `init.sh` says while the project has no test command."""

from warmstart.evidence.runners.reader import Reader, on


class Placeholder(Reader):
    """Reads "no tests yet" as zero tests."""

    name = "init.sh"

    @on(r"(?:init\.sh: )?no tests yet\b")
    def no_tests(self) -> None:
        self.add()
