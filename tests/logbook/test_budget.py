import pytest

from support.project import HANDOFF
from support.secrets import GITHUB_TOKEN
from warmstart.git.repo import Repo
from warmstart.logbook.file_budget import check_budget
from warmstart.logbook.store import open_logbook
from warmstart.tokens.count import count_tokens

BRANCH_HANDOFF = "docs/handoffs/2026-12-25-pagination-k3f9.md"
LONG = HANDOFF.replace("- The project skeleton\n", "- Wrote one more route and its test\n" * 250)


def check(project, path, text, config=""):
    project.write({path: text, ".warmstart/config.yaml": config})
    return list(check_budget(open_logbook(Repo.find(project.path)), path))


def test_it_names_the_count_and_the_heaviest_section(project):
    [found] = check(project, BRANCH_HANDOFF, LONG)
    section = LONG[LONG.index("## Done") : LONG.index("## Pending")]
    assert found.line == 6
    assert found.message == (
        f"{count_tokens(LONG):,} tokens (o200k_base), over the budget of 2,000; "
        f'the heaviest section is "Done", with {count_tokens(section):,} tokens'
    )
    assert found.fix.startswith('cut "Done"')


@pytest.mark.parametrize(("spare", "findings"), [(0, 0), (-1, 1)])
def test_the_budget_itself_is_allowed(project, spare, findings):
    config = f"budgets: {{handoff: {count_tokens(HANDOFF) + spare}}}"
    assert len(check(project, "PROGRESS.md", HANDOFF, config)) == findings


def test_the_progress_file_is_shrunk_by_tidy(project):
    [found] = check(project, "PROGRESS.md", LONG)
    assert found.fix.endswith(".warmstart/run tidy")
    assert project.run("sh", "-c", ".warmstart/run tidy").code == 0
    assert check(project, "PROGRESS.md", project.read("PROGRESS.md")) == []


def test_tidy_is_not_offered_for_what_it_would_not_move(project):
    [found] = check(project, "PROGRESS.md", HANDOFF + "1. Write one more route and test\n" * 300)
    assert found.fix.startswith('cut "Next"')


def test_each_kind_has_its_own_budget(project):
    assert check(project, "AGENTS.md", LONG) == []
    assert check(project, "DECISIONS.md", LONG * 3) == []
    assert "budget of 3,000" in check(project, "AGENTS.md", LONG * 2)[0].message


def test_the_agents_file_must_also_fit_before_the_cut_of_codex(project):
    text = "-" * 63 + "x"
    assert check(project, "AGENTS.md", text * 512) == []
    [found] = check(project, "AGENTS.md", text * 512 + "\n")
    assert found.message.startswith("32,769 bytes, and Codex reads only the first 32,768")
    assert "the opening text" in found.message


def test_a_comment_in_a_code_block_is_no_heading(project):
    text = "# Agents\n## Style\nShort.\n## Commands\n```sh\n## build\n" + "make all\n" * 1500
    [found] = check(project, "AGENTS.md", text)
    assert (found.line, '"Commands"' in found.message) == (4, True)


def test_a_title_is_redacted(project):
    [found] = check(project, "AGENTS.md", f"# {GITHUB_TOKEN}\n" + "word " * 4000)
    assert '"[redacted]"' in found.message
