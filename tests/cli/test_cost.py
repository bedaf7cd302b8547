import json

import pytest

from support.project import Project
from support.session_databases import save_session
from support.sessions import START, iso, timed, tool_use
from support.transcripts import claude_reply, claude_user, save
from warmstart.text.terminal import draw_bars

DAY = 86_400
CONFIG = {".warmstart/config.yaml": "base_branches: [main]\n"}


@pytest.fixture
def adopted(blank):
    blank.commit("Start", {"src/app.py": ""}, f"--date={iso(START - 99 * DAY)}")
    blank.commit("Adopt", CONFIG, f"--date={iso(START)}")
    blank.commit("Tune", {".warmstart/config.yaml": "max_drift: 9\n"})
    return blank


@pytest.fixture
def work(home):
    """Leave a Claude Code session behind, `day` days after the adoption."""

    def leave(folder, day, tokens, calls=1, tool="Edit"):
        looks = [[claude_reply(100, tool_use(f"c{n}", "Grep"))] for n in range(calls)]
        last = claude_reply(tokens, tool_use("last", tool, file_path="app.py"))
        records = timed(
            [[claude_user("Fix it")], *looks, [last]], START + day * DAY, cwd=str(folder)
        )
        save(home / f".claude/projects/slug/{day}.jsonl", records)

    return leave


def test_one_transcript_needs_no_repository(tmp_path):
    save_session(tmp_path / "s.jsonl", "codex", "/app")
    result = Project(tmp_path).warmstart("cost", "--transcript", "s.jsonl", "--format", "json")
    assert result.json["sessions"] == [
        {
            "agent": "codex",
            "transcript": "s.jsonl",
            "started": "2026-05-28T20:26:40+00:00",
            "tokens_at_first_edit": 3000,
            "calls_before_first_edit": 2,
            "seconds_to_first_edit": 30,
            "calls": 3,
            "context_tokens": 900,
            "context_window": 258_400,
        }
    ]


def test_an_unknown_format_is_an_error_and_not_a_zero(blank):
    blank.write({"s.jsonl": json.dumps({"role": "user"})})
    result = blank.warmstart("cost", "--transcript", "s.jsonl")
    assert (result.code, result.out) == (2, "")
    assert "s.jsonl is not a transcript in a known format" in result.err


def test_medians_before_and_after_adoption(adopted, work):
    for day, tokens, calls in ((-3, 90_000, 20), (-2, 40_000, 8), (-1, 30_000, 7)):
        work(adopted.path, day, tokens, calls)
    for day, tokens, calls in ((1, 9000, 1), (2, 19_000, 2), (3, 21_000, 3), (4, 50_000, 9)):
        work(adopted.path / "src", day, tokens, calls)
    work(adopted.path, 5, 700, tool="Read")

    report = adopted.warmstart("cost", "--format", "json", cwd="src").json
    assert list(report["before"].values()) == [3, 40_000, 8, 90]
    assert list(report["after"].values()) == [4, 20_000, 2.5, 35]
    assert report["enough_sessions"]
    assert report["sessions"][-1]["calls_before_first_edit"] is None

    text = adopted.warmstart("cost").out
    assert "no edit" in text
    assert "Medians of 3 sessions with an edit before adoption" in text
    assert f"Tokens  before  40,000  {'█' * 30}\n        after   20,000  {'█' * 15} -50%\n" in text
    assert adopted.git("status", "--porcelain", "--ignored") == ""


def test_too_few_sessions(adopted, work):
    for day in (-1, 1, 2, 3):
        work(adopted.path, day, 5000)
    text = adopted.warmstart("cost").out
    assert "Too few sessions to compare: 1 session with an edit before" in text
    assert "█" not in text
    report = adopted.warmstart("cost", "--format", "json").json
    assert (report["enough_sessions"], report["before"]["tokens_at_first_edit"]) == (False, None)


def test_sessions_of_every_work_tree_count(adopted, work, tmp_path):
    adopted.git("worktree", "add", "-q", str(tmp_path / "side"))
    for day, name in enumerate(("app", "side", "unrelated")):
        work(tmp_path / name, day, 5000)
    for project in (adopted, Project(tmp_path / "side")):
        assert len(project.warmstart("cost", "--format", "json").json["sessions"]) == 2


def test_one_agent_only(adopted, work):
    work(adopted.path, 1, 5000)
    assert "5,000" in adopted.warmstart("cost", "--agent", "claude").out
    assert "No sessions found" in adopted.warmstart("cost", "--agent", "codex").out


def test_before_adoption_the_sessions_are_still_listed(blank, work):
    for day in range(22):
        work(blank.path, day, 5000)
    text = blank.warmstart("cost").out
    assert "(and 2 older sessions" in text
    assert "no commit has added .warmstart/config.yaml" in text


def test_a_shallow_clone_cannot_date_the_adoption(adopted, tmp_path):
    adopted.git("clone", "-q", "--depth=1", adopted.path.as_uri(), str(tmp_path / "thin"))
    report = Project(tmp_path / "thin").warmstart("cost", "--format", "json").json
    assert report["adopted"] is None
    assert "git fetch --unshallow" in report["notes"][0]


def test_only_zero_has_no_bar():
    assert list(map(len, draw_bars([0, 1, 1000]))) == [0, 1, 30]
    assert draw_bars([0, 0]) == ["", ""]
