"""`init` finds the state file and the tests where a project keeps them."""

from support.config import parse_config

STATE = "# State\n\n## Done\n- Kiln\n\n## Next\n- Glaze\n"
NODE = '{"scripts": {"test": "node --test"}}'


def test_the_state_file_changed_last_is_taken_and_the_others_are_named(blank, init):
    blank.commit("Old", {"PROGRESS.md": STATE, "TODO.md": "- [ ] a\n"}, "--date=2020-01-01T12:00")
    blank.commit("New", {"STATUS.md": STATE, "docs/status.md": "# HTTP status codes\n"})
    out = init(blank)
    assert parse_config(blank.read(".warmstart/config.yaml")).paths.progress == "STATUS.md"
    assert "PROGRESS.md (last changed 2020-01-01)" in out
    assert "TODO.md (last changed" in out


def test_subprojects_supply_the_test_command(blank, init):
    go = {"api/go.mod": "module api\n", "api/a_test.go": "", "tools/go.mod": "module tools\n"}
    node = {"apps/my web/package.json": NODE, "examples/a/package.json": NODE}
    blank.commit("Start", go | node)
    init(blank)
    assert "(cd api && go test -v ./...) && (cd 'apps/my web' && npm test)" in blank.read("init.sh")
    assert "no-tests" not in {finding["rule"] for finding in blank.findings()}
