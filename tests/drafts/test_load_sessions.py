import pytest

from support import sessions
from support.session_databases import FORMATS, goose, save_session, save_tables
from support.sessions import text, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, jsonl
from warmstart.drafts.load import load_draft
from warmstart.errors import WarmstartError


def command_records(*outcomes):
    records = [claude_user("Fix the pager")]
    for number, (command, failed) in enumerate(outcomes):
        records.append(claude_reply(100, tool_use(f"c{number}", "Bash", command=command)))
        records.append(tool_result(f"c{number}", failed, "no"))
    return jsonl(records)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_keeps_what_came_before_a_compaction(tmp_path, top, kind):
    draft = load_draft(save_session(tmp_path / "session", kind, top), top)
    assert (draft.objective, draft.done[0]) == (sessions.PROMPT, sessions.REPLY)
    assert (draft.read, draft.files) == (("notes.txt",), ("app.py",))
    assert draft.pending == ("`make test` failed: error: page 2 is empty",)
    assert (
        draft.verification == "`make test`: fail, says the transcript; files were edited after it"
    )
    first_step = (
        f"Take up: {draft.pending[0]}"
        if kind in ("kimi-cli", "grok")
        else "Next, handle the empty page."
    )
    assert draft.next == (first_step,)


def test_failures_that_were_mended_or_only_said_no_are_dropped(drafted):
    mended = (("make", True), ("make", False))
    draft = drafted(
        command_records(*mended, ("cd x && grep a b", True), ("cd /app && npm ci", True))
    )
    assert (draft.avoid, draft.pending) == (("`npm ci` failed: no",), ())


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


def test_the_to_do_list_comes_first(drafted):
    todos = [{"content": "Parse", "status": "completed"}, {"content": "Clamp", "status": "pending"}]
    reply = claude_reply(100, tool_use("t", "TodoWrite", todos=todos), text("Done!\n\nNext, ship."))
    draft = drafted(jsonl([reply]))
    assert (draft.done, draft.next) == (("Parse",), ("Clamp", "Next, ship."))


def test_a_reply_keeps_no_sentence_that_leads_up_to_dropped_code(drafted):
    said = "I ran the script again with the new page size. This is what `pager.py` printed:"
    draft = drafted(jsonl([claude_reply(100, text(f"{said}\n\n```\n2\n```"))]))
    assert draft.done == ("I ran the script again with the new page size.",)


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
    assert load_draft(path, top).objective == "s2"
    with pytest.raises(WarmstartError, match="no session that ran in"):
        load_draft(path, tmp_path / "another")
