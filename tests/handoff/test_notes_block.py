"""In a progress file that is notes, warmstart writes one block and changes nothing else."""

import re

import pytest

from support.branches import CONFIG, decision_titles, fields, open_items
from support.project import HANDOFF

FLAGS = ("--objective", "Fire pots", "--done", "Glazed", "--pending", "No clay", "--next", "Fire")
BLOCK = r"(?s)<!-- warmstart: handoff -->.*<!-- warmstart: end -->"
LAYOUTS = [
    "# Kiln\n\nAn opening.\n\n## Done\n\n- The shelves\n\n## Next steps\n\n1. Buy gas\n",
    "**Goal:** pots\n**Next:** gas",
    "---\nstatus: draft\n---\n# Kiln\n- [ ] Buy gas\n",
    "Kiln\n====\n\n| Day | Done |\n|-|-|\n| 1 | Shelves |\n",
    "# Kiln\r\n\r\n" + "A long opening.\r\n\r\n" * 20 + "## Pending\r\n- Gas\r\n",
    "# Kiln\n\n```\nan open fence\n",
    "",
]


def adopt(project, text):
    project.commit("Adopt", {"PROGRESS.md": text, CONFIG: "paths: {notes: [PROGRESS.md]}\n"})
    return project


@pytest.mark.parametrize("text", LAYOUTS)
def test_only_the_block_is_written_and_read(project, text):
    assert open_items(adopt(project, text)) == []
    assert project.warmstart("handoff", *FLAGS).code == 0
    assert project.warmstart("handoff", "--next", "Cool", "--avoid", "Wet clay").code == 0
    written = project.read("PROGRESS.md")
    outside = re.sub(BLOCK, "", written)
    assert list(filter(str.strip, outside.splitlines())) == list(
        filter(str.strip, text.splitlines())
    )
    assert written[: written.index("<!--")].count("\n") < 20
    assert ("\r" in text) == ("\n" not in written.replace("\r\n", ""))
    current = project.warmstart("status", "--format", "json").json["current"]
    assert (current["objective"], current["next"]) == ("Fire pots", ["Cool"])
    assert open_items(project) == ["No clay"]


def test_notes_get_no_finding_on_their_form_or_size(project):
    adopt(project, "# Kiln\n\n## Done\n\nTODO\n\n" + "Some words. " * 2000)
    assert {finding["rule"] for finding in project.findings()} == {"not-wired"}


def test_a_file_that_is_not_listed_is_held_to_the_format(project):
    answers = {".copier-answers.warmstart.yml": "_commit: v1\n"}
    project.write({"PROGRESS.md": "Goal: pots\n", CONFIG: "paths: {notes: []}\n", **answers})
    assert "missing-field" in {finding["rule"] for finding in project.findings()}
    project.write({CONFIG: "base_branches: [main]\n"})  # as an older release left it
    assert "missing-field" not in {finding["rule"] for finding in project.findings()}


ENTRY = """\
# Kiln

<!-- warmstart: entry c6743c -->

## 2026-03-01

### Pending

- No clay
- No gas

### Decisions

#### Use gas

- Id: gas
- Why: it is hot

### Next

1. Glaze

### Avoid

- Wet clay

<!-- warmstart: end -->
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("flags", "items"), [((), []), (("--pending", "No gas"), ["No gas"])])
def test_the_block_takes_over_a_dated_entry(project, newline, flags, items):
    closing = f"{HANDOFF}\n## Closes\n- No gas (from `PROGRESS`)\n"
    project.write({"docs/handoffs/gas.md": closing})
    adopt(project, ENTRY.replace("\n", newline)).write({"unrelated.py": ""})
    assert "Removed from next: Glaze" in project.warmstart("handoff", "--next", "Fire", *flags).out
    assert (open_items(project), decision_titles(project)) == (["No clay", *items], ["Use gas"])
    assert "Wet clay <!--" not in project.read("PROGRESS.md")  # it was not met in today's files
    assert project.read("PROGRESS.md").count("Id: gas") == 1
    project.warmstart("handoff", "--closes", "No clay")
    assert open_items(project) == items


def test_a_drafted_step_stays_inside_the_block(project, tmp_path):
    (tmp_path / "summary.md").write_text("Next steps:\n- Sweep up\n")
    adopt(project, LAYOUTS[0]).warmstart("handoff", "--from", tmp_path / "summary.md")
    written = project.read("PROGRESS.md")
    assert re.sub(BLOCK + "\n\n", "", written) == LAYOUTS[0]
    assert fields(project, "PROGRESS.md")["next"] == ["Sweep up"]
