"""The manual agrees with the code."""

import re

import pytest
from ruamel.yaml import YAML

from support import picture
from support.config import parse_config
from support.source import ROOT
from warmstart.cli.dispatch import COMMANDS
from warmstart.config import Config

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")


def test_the_config_shown_is_every_default():
    text = re.search(r"(?s)```yaml\n(.*?)```", REFERENCE)[1]
    assert parse_config(text) == Config()
    shown = YAML(typ="safe").load(text)
    assert tuple(shown) == Config._fields
    for name, group in Config()._asdict().items():
        assert not hasattr(group, "_fields") or tuple(shown[name]) == group._fields


def test_every_command_is_listed():
    assert [name for name in COMMANDS if f"`{name}`" not in REFERENCE] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    readme = PAGES[0].read_text(encoding="utf-8")
    assert page == PAGES[0] or f"({page.relative_to(ROOT).as_posix()})" in readme
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        text = (page.parent / (path or page.name)).read_text(encoding="utf-8")
        titles = re.findall(r"(?m)^#+ (.*)", text.lower())
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


def test_the_architecture_page_names_real_modules_for_every_command():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    table = page.split("| Command or hook |")[1].split("\n\n")[0]
    assert [name for name in COMMANDS if f"`{name}`" not in table] == []
    modules = re.findall(r"`(\w+/\w+)`", table)
    assert [name for name in modules if not (ROOT / f"hooks/warmstart/{name}.py").exists()] == []


def test_the_picture_shows_what_the_commands_print(blank):
    drawn = picture.draw(picture.record(blank))
    assert drawn == picture.PICTURE.read_text(encoding="utf-8"), "run scripts/picture"
    assert "decision-broken" in drawn
    assert "Tests gone: test_limits.py::test_large_body_is_refused (was failing)" in drawn
