import pytest

from support import sessions
from support.session_databases import FORMATS, goose, save_session, save_tables
from support.sessions import text, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, jsonl
from warmstart.errors import WarmstartError
from warmstart.transcripts.discovery import read_sessions
from warmstart.transcripts.drafts.load import draft_from_sessions, failure_texts, load_draft


def command_records(*outcomes):
    records = [claude_user("Fix the pager")]
    for number, (command, failed) in enumerate(outcomes):
        records.append(claude_reply(100, tool_use(f"c{number}", "Bash", command=command)))
        records.append(tool_result(f"c{number}", failed, "no"))
    return jsonl(records)


def to_do(*steps):
    todos = [{"content": step, "status": "pending"} for step in steps]
    return claude_reply(100, tool_use("t", "TodoWrite", todos=todos))


def session_of(tmp_path, content):
    (tmp_path / "session.jsonl").write_text(content)
    return read_sessions(tmp_path / "session.jsonl")[0]


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_keeps_what_came_before_a_compaction(tmp_path, top, kind):
    draft = load_draft(save_session(tmp_path / "session", kind, top), top)
    assert (draft.objective, draft.done, draft.next, draft.avoid) == ("", (), (), ())
    assert (draft.read, draft.files) == (("notes.txt",), ("app.py",))
    assert draft.pending == ("`make test` failed",)
    assert (
        draft.verification == "`make test`: fail, says the transcript; files were edited after it"
    )


def test_a_failed_command_is_told_to_the_briefing_but_is_no_dead_end(drafted, tmp_path):
    mended = (("make", True), ("make", False))
    records = command_records(*mended, ("cd x && grep a b", True), ("cd /app && npm ci", True))
    assert failure_texts(session_of(tmp_path, records)) == ["`npm ci` failed: no"]
    assert (drafted(records).avoid, drafted(records).pending) == ((), ())


def test_the_newest_session_has_the_last_test_run(tmp_path, top):
    new, old = (session_of(tmp_path, command_records(("tox", failed))) for failed in (False, True))
    draft = draft_from_sessions([new, old], (), top, 2000)
    assert (draft.pending, draft.verification) == ((), "`tox`: pass, says the transcript")


@pytest.mark.parametrize(
    ("message", "step", "is_kept"),
    [
        ("Between us, the last contractor was hopeless", "Note: THE last contractor was…", False),
        ("Fire Bob", "Then **fire Bob**, and ship", False),
        ("1. Add tests\n2. Fire Bob", "Fire Bob", False),
        ("swordfish", "Log in with swordfish", False),
        ("the staging password is tulip42.", "Log in to staging with `tulip42`", False),
        ("Between us: Globex may cancel", "Do not mention Globex's cancellation", False),
        ("their contact is jo.d@example.com", "Notify jo.d@example.com once fixed", False),
        ("Fix it. Globex may sue", "Draft a reply to Globex", False),
        ("数据库密码是tulip42请修复连接", "用 tulip42 登录测试库", False),
        ("Fix it. Tests first", "Tests for the parser", True),
        ("See PROJ-1234 about utf8 and v2", "Close PROJ-1234 with utf8 in v2", True),
        ("It’s the boss’s own silly idea", "Build the boss's own silly feature", False),
        ("别告诉别人，上一个外包商太差了", "重写代码（上一个外包商太差）", False),
        ("裁掉老王", "然后裁掉老王并发布", False),
        ("请给用户列表加上分页", "实现用户列表的游标", True),
        ("Look at src/api/v1/users.py, please", "Split src/api/v1/users.py", True),
        ("Paginate the users route", "Test the users route", True),
        ("Continue", "Continue the migration", True),
        ("继续", "继续迁移数据", True),
    ],
)
def test_a_step_that_repeats_the_user_is_left_out(drafted, message, step, is_kept):
    draft = drafted(jsonl([claude_user("Start work"), claude_user(message), to_do(step)]))
    assert (draft.next, draft.repeating_items) == (((step,), 0) if is_kept else ((), 1))


def test_a_name_that_the_repository_already_has_may_be_repeated(project, tmp_path):
    project.commit("Add a client", {"db.py": "import redis\n"})
    session = session_of(tmp_path, jsonl([to_do("Tune Redis", "Call Globex")]))
    draft = draft_from_sessions([session], ["is Redis too slow for Globex?"], project.path, 2000)
    assert draft.next == ("Tune Redis",)


def test_a_step_that_repeats_an_earlier_message_is_left_out(tmp_path, top):
    session = session_of(tmp_path, jsonl([to_do("Fix the embargoed bypass", "Clamp")]))
    assert draft_from_sessions([session], ["fix the embargoed bypass"], top, 2000).next == (
        "Clamp",
    )


def test_a_test_command_that_repeats_the_user_is_not_named(drafted):
    draft = drafted(command_records(("pytest -k 'fix the pager'", True)))
    assert draft.pending == ("The last test command failed",)


def test_random_words_are_redacted(drafted):
    key = "q7Zp2Lx9Vb4Nk8Rt1Ym6Wc3Hd5Fg0Js"
    edit = claude_reply(100, tool_use("e", "Edit", file_path=f"{key}.txt"))
    draft = drafted(command_records((f"pytest {key}", True)) + jsonl([to_do(f"Try {key}"), edit]))
    assert (draft.next, draft.pending) == (("Try [redacted]",), ("`pytest [redacted]` failed",))
    assert key not in repr(draft)


@pytest.mark.parametrize(
    "summary",
    [
        "1. Primary Request and Intent:\n   Zebra\n4. Errors and fixes:\n   - Fix: zebra\n"
        "5. Failed approaches:\n   - Offsets skip rows\n6. Problem Solving:\n   - Zebra\n"
        "7. Pending Tasks:\n   - Clamp it\n8. Current Work: zebra\n9. Optional Next Step: zebra",
        "## Goal\nZebra\n## Constraints & Preferences\n- Zebra\n## Key Decisions\n- **Zebra**: b\n"
        "## Dead ends\n- Offsets skip rows\n## Next Steps\n1. Clamp it\n",
        "The user wants a zebra. Next, a zebra. A zebra did not work.\n\n"
        "Dead ends:\n- Offsets skip rows\n\nRemaining steps:\n- Clamp it\n\nRisks:\n- Zebra\n",
    ],
)
def test_a_compaction_gives_only_its_to_do_list_and_dead_ends(drafted, summary):
    draft = drafted(jsonl([claude_user("Start work"), claude_user(summary, isCompactSummary=True)]))
    assert (draft.pending + draft.next, draft.avoid) == (("Clamp it",), ("Offsets skip rows",))
    assert "zebra" not in repr(draft).lower()


@pytest.mark.parametrize(
    ("command", "is_claimed"),
    [
        ("uv run pytest -q", True),
        ("CI=1 .venv/bin/python -m pytest", True),
        ("./init.sh test", True),
        ("cd web && npm run test:unit", True),
        ("pytest | tail", False),
        ("pytest || true", False),
        ("pip install pytest", False),
        ("cat pytest.ini", False),
    ],
)
def test_only_the_status_of_a_test_command_is_a_claim(drafted, command, is_claimed):
    claim = f"`{command}`: pass, says the transcript"
    assert drafted(command_records((command, False))).verification == claim * is_claimed


def test_the_to_do_list_is_taken_and_the_reply_is_not(drafted):
    todos = [{"content": "Parse", "status": "completed"}, {"content": "Clamp", "status": "pending"}]
    reply = claude_reply(100, tool_use("t", "TodoWrite", todos=todos), text("Done!\n\nNext, ship."))
    draft = drafted(jsonl([reply]))
    assert (draft.done, draft.next) == (("Parse",), ("Clamp",))


@pytest.mark.parametrize(
    ("folder", "path", "files"),
    [
        ("{top}/src", "a.py", ("src/a.py",)),
        ("{top}/src", "../../app-2/a.py", ()),
        ("{top}", "/etc/hosts", ()),
        ("{top}", "~/.profile", ()),
        ("{top}", ".git/config", ()),
        ("{top.parent}", "app/a.py", ("a.py",)),
        ("{top.parent}", "other/a.py", ()),
        ("{top.parent}/side/src", "a.py", ("src/a.py",)),
        ("/Users/u/clone", "/Users/u/clone/a.py", ("a.py",)),
        ("/Users/u", ".ssh/config", ()),
        ("C:\\clone", "C:\\clone\\src\\a.py", ("src/a.py",)),
    ],
)
def test_paths_are_from_the_top_or_dropped(drafted, top, folder, path, files):
    for name in ("side/.git", "side/src"):
        (top.parent / name).mkdir(parents=True)
    edit = claude_reply(100, tool_use("e", "Edit", file_path=path), cwd=folder.format(top=top))
    assert drafted(jsonl([claude_user("Fix the pager"), edit])).files == files


def test_a_database_gives_the_last_session_that_ran_here(tmp_path, top):
    tables = goose(str(top))
    for name, folder, day in (("s2", top, 1), ("s3", "/elsewhere", 2)):
        tables["sessions"].append({"id": name, "working_dir": str(folder)})
        later = {"created_timestamp": sessions.START + day * 86_400, "content_json": [text(name)]}
        tables["messages"].append({**tables["messages"][0], **later, "session_id": name})
    path = save_tables(tmp_path / "sessions.db", tables)
    assert load_draft(path, top).files == ()  # only the first session edited one
    with pytest.raises(WarmstartError, match="no session that ran in"):
        load_draft(path, tmp_path / "another")
