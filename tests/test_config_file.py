import pytest

from support.config import parse_config
from warmstart.config import Config
from warmstart.errors import WarmstartError

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "---\n", "rules:\n", "rules: &a\nper_file: &a\n"]
)
def test_nothing_gives_the_defaults(text):
    assert parse_config(text) == Config()


def test_settings_replace_only_their_own_defaults():
    config = parse_config(
        "paths: {handoffs: ./notes/}\nbase_branches: [trunk]\nbudgets:\n\xa0\xa0card: 1_000\n"
        "commands: {start: ''}\nper_file:\n  A.md: &lax {secret: off}\n  B.md: *lax\n"
    )
    assert (config.paths.handoffs, config.paths.agents) == ("notes", "AGENTS.md")
    assert (config.base_branches, config.budgets.card) == (("trunk",), 1000)
    assert (config.commands.start, config.commands.test) == ("", None)
    assert config.per_file["B.md"] == {"secret": "off"}


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("\nmax_drfit: 3", ":2: unknown key", "`max_drift`"),
        ("budgets:\n  handof: 3", ":2: unknown key in budgets", "`handoff`"),
        ("rules:\n  secrets: error", ":2: unknown key in rules", "`secret`"),
        ("rules:\n  secret: warn", ":2: unknown value", "`warning`"),
        ("required_fields:\n- next\n- nxt", ":3: unknown value", "`next`"),
        ("max_drift: five", ":1: max_drift must be a whole number", "digits"),
        ("max_drift: true", ":1: max_drift must be a whole number", "digits"),
        ("max_drift: -1", ":1: max_drift must be a whole number from 0", "digits"),
        ("context: {handoff_percent: 101}", "from 1 to 100", "digits"),
        ("base_branches: main", ":1: base_branches must be a list", "["),
        ("commands: {test: true}", ":1: commands.test must be text", "quotes"),
        ("- a", ":1: the file must be a mapping", "key: value"),
        ("min_lines: 1\nmin_lines: 2", ":2: `min_lines` is set twice", "keep one"),
        ("paths:\n\tagents: x", ":2: not valid YAML", "tabs"),
        ("paths: {progress: ../x.md}", ":1: paths.progress must lie inside", "relative"),
        ("paths: {progress: /etc/x}", ":1: paths.progress must lie inside", "relative"),
        ("paths: {handoffs: .git/hooks}", ":1: paths.handoffs must lie inside", "relative"),
        ('paths: {progress: "a\\nb"}', ":1: paths.progress holds a line break", "one line"),
        ('paths: {progress: "\\ud800"}', ":1: paths.progress must be text", "quotes"),
        ("\npaths: {decisions: docs/handoffs/}", ":2: paths.decisions and paths.", "own"),
        ("base_branches:\n- main\n- ''", ":3: base_branches has an empty entry", "take it out"),
        pytest.param(BOMB, "aliases expand", "without aliases", id="bomb"),
        ("rules: &a [*a]", "aliases", "without aliases"),
        pytest.param("rules: " + "[" * 3000, "nests too deeply", "write", id="deep"),
        pytest.param("#" * 200_000, "longer than", "patterns", id="long"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(text, place, words):
    with pytest.raises(WarmstartError) as caught:
        parse_config(text)
    assert place in caught.value.cause
    assert words in caught.value.fix
