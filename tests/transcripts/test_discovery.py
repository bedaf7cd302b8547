import hashlib

import pytest

from support import sessions
from support.session_databases import save_session
from support.transcripts import codex, save
from warmstart.transcripts.discovery import RepoFolders, find_sessions

PLACES = {
    "claude": ".claude/projects/slug/one.jsonl",
    "codex": ".codex/sessions/2026/05/28/rollout-one.jsonl",
    "gemini": ".gemini/tmp/{sha256}/chats/session-one.jsonl",
    "pi": ".pi/agent/sessions/slug/one.jsonl",
    "qwen": ".qwen/projects/slug/chats/one.jsonl",
    "kimi-cli": ".kimi/sessions/{md5}/one/wire.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "goose": ".local/share/goose/sessions/sessions.db",
}


@pytest.fixture
def top(tmp_path):
    return tmp_path.resolve() / "app"


def store_session(home, kind, folder):
    hashes = {name: hashlib.new(name, bytes(folder)).hexdigest() for name in ("sha256", "md5")}
    return save_session(home / PLACES[kind].format(**hashes), kind, folder)


def found_paths(top):
    return [path for path, _ in find_sessions(RepoFolders([top], ["src"])).sessions]


@pytest.mark.parametrize("kind", PLACES)
@pytest.mark.parametrize(
    ("folder", "is_ours"), [("app", 1), ("app/src", 1), ("app-src", 0), ("", 0)]
)
def test_each_agents_sessions_are_found_by_their_folder(home, top, kind, folder, is_ours):
    path = store_session(home, kind, top.parent / folder)
    assert found_paths(top) == [path] * is_ours


def test_gemini_names_the_folder_in_a_file(home, top):
    path = save_session(home / ".gemini/tmp/app/chats/session-one.jsonl", "gemini", "")
    assert found_paths(top) == []
    (home / ".gemini/tmp/app/.project_root").write_text(f"{top / 'lib'}\n")
    ((where, session),) = find_sessions(RepoFolders([top])).sessions
    assert (where, session.folder) == (path, str(top / "lib"))


def test_kilo_has_opencodes_database(home, top):
    save_session(home / ".local/share/kilo/kilo.db", "opencode", top)
    assert [found.session.agent for found in find_sessions(RepoFolders([top])).sessions] == ["kilo"]


def test_grok_names_the_folder_and_the_parent_in_a_file(home, top):
    path = save_session(home / ".grok/sessions/%2Fapp/one/updates.jsonl", "grok", "")
    assert found_paths(top) == []
    about = {"info": {"cwd": str(top)}}
    save(path.with_name("summary.json"), [about])
    assert found_paths(top) == [path]
    save(path.with_name("summary.json"), [{**about, "parent_session_id": "zero"}])
    assert found_paths(top) == []


def test_kimi_code_has_an_index(home, top):
    folder = home / ".kimi-code/sessions/key/one"
    path = save_session(folder / "agents/main/wire.jsonl", "kimi", top)
    entries = [{"workDir": str(top), "sessionDir": name} for name in (str(folder), "gone", "\0", 1)]
    save(home / ".kimi-code/session_index.jsonl", entries)
    assert found_paths(top) == [path]


def test_an_agent_may_keep_its_files_elsewhere(tmp_path, top, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "other"))
    path = save_session(tmp_path / "other/projects/slug/one.jsonl", "claude", top)
    assert found_paths(top) == [path]


def test_a_nested_repository_is_another_one(home, top):
    (top / "vendor/.git").mkdir(parents=True)
    store_session(home, "claude", top / "vendor/src")
    assert found_paths(top) == []


def test_a_folder_reached_through_a_link_is_the_same(home, top):
    top.mkdir()
    (top.parent / "link").symlink_to(top)
    path = store_session(home, "claude", top.parent / "link")
    assert found_paths(top) == [path]


def test_copies_forks_and_unused_sessions_are_not_cold_starts(home, top):
    shelf, records = home / ".codex/archived_sessions", sessions.rollout(str(top))
    whole = save(shelf / "rollout-whole.jsonl", records)
    save(shelf / "rollout-copy.jsonl", records[:6])
    save(shelf / "rollout-unused.jsonl", [codex("session_meta", cwd=str(top))])
    fork = sessions.rollout(str(top), sessions.START + 60)
    fork[0]["payload"]["forked_from_id"] = "whole"
    save(shelf / "rollout-fork.jsonl", fork)
    assert found_paths(top) == [whole]


def test_one_unreadable_file_is_reported_and_hides_no_other(home, top):
    store_session(home, "claude", top)
    database = store_session(home, "goose", top)
    database.write_bytes(database.read_bytes()[:150])
    result = find_sessions(RepoFolders([top]))
    assert [session.agent for _, session in result.sessions] == ["claude"]
    assert [cause.partition(": ")[0] for cause in result.skipped] == [f"cannot read {database}"]
