"""The cache of parsed files."""

import sys

from support.source import copy_parts


def test_a_change_to_any_file_of_the_package_empties_the_cache(project, tmp_path, monkeypatch):
    source = copy_parts(tmp_path / "source", ["hooks"]) / "hooks"
    monkeypatch.setenv("PYTHONPATH", str(source))
    project.write({"PROGRESS.md": project.read("PROGRESS.md").replace("## Next", "## Wibble")})
    check = (sys.executable, "-m", "warmstart", "check")
    assert "missing-field" in project.run(*check).text

    (vocabulary,) = source.rglob("vocabulary.txt")
    vocabulary.write_text(vocabulary.read_text("utf-8").replace("next steps", "wibble"), "utf-8")
    assert "missing-field" not in project.run(*check).text
