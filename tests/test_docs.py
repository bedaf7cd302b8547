"""The manual agrees with the code."""

import re

import pytest
from ruamel.yaml import YAML

from support.config import parse_config
from support.source import ROOT
from warmstart.cli.dispatch import COMMANDS
from warmstart.config import Config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")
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
