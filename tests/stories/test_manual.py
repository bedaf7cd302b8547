"""The commands of the README and the walk-through, run as they are written."""

import re
import shlex
import sys
from pathlib import Path

from ruamel.yaml import YAML

from support.project import Project
from support.source import ROOT


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"))
    return [(language, text) for language, text in found if language in languages]


def shows(output, expected):
    """Whether each expected line is a line of the output, in order. `…` stands for anything."""
    lines = iter(output.splitlines())
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in expected.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def test_the_walk_through_and_the_readme(product, tmp_path, lend):
    """One test, so that they share an installation."""
    lend()
    here, printed = product, ""
    for language, text in blocks("docs/walkthrough.md", "sh", "console"):
        if language == "sh":
            result = here.run("sh", "-ec", text)
            assert result.code == 0, result.text
            here = Project(tmp_path / "shop")
        for command, expected in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text):
            output = here.run("sh", "-c", f"exec 2>&1; {command}").out
            assert shows(output, expected), f"{command}\n{output}"
            printed += output

    (_, briefing), *_ = blocks("README.md", "text")
    assert shows(printed, briefing.replace("under a minute", "…").replace(" ago.", " ago.…"))

    (_, first), _, (_, with_copier) = blocks("README.md", "sh")
    seed, _ = first.splitlines()  # the other line is running now
    copier = f'copier() {{ "{Path(sys.executable).parent}/copier" "$@" --defaults; }}\n'
    result = product.run("sh", "-ec", f"{seed}\n{copier}{with_copier}")
    assert result.code == 0, result.text

    ((_, block),) = blocks("README.md", "yaml")
    block = block.replace("URL", str(product.path)).replace("COMMIT", "v0.1.0")
    for name in ("my-app", "other-app"):
        assert YAML(typ="safe").load(tmp_path / name / ".pre-commit-config.yaml") == YAML(
            typ="safe"
        ).load(block)
        assert (tmp_path / name / ".git/hooks/commit-msg").exists()


def test_the_gate_holds_the_readmes_decision(project):
    _, (_, decide), _ = blocks("README.md", "sh")
    ((_, session),) = blocks("README.md", "console")
    project.write({"src/api/limits.py": "MAX_BODY = 1 << 20\n"})
    assert project.warmstart(*shlex.split(decide.replace("\\\n", ""))[1:]).code == 0
    project.commit("Cap payloads")
    project.git("switch", "-q", "-c", "uploads")
    project.commit(
        "Raise it\n\nHandoff: none (tiny)", {"src/api/limits.py": "MAX_BODY = 1 << 30\n"}
    )
    command, _, expected = session.removeprefix("$ ").partition("\n")
    result = project.warmstart(*command.split()[1:])
    assert (result.code, shows(result.out, expected)) == (1, True), result.text
