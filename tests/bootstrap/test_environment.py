import os

from support.project import Project
from warmstart.bootstrap.checkout import newcomer_environment


def test_what_leads_back_to_the_author_is_withheld(tmp_path):
    Project(tmp_path).write({"app/.env": "export DB='mine'\nLANG=fr\n", "venv/pyvenv.cfg": ""})
    (tmp_path / "venv/bin").mkdir()
    top = tmp_path / "app"
    folders = [top / "node_modules/.bin", tmp_path / "venv/bin", tmp_path / "app-tools"]
    inherited = {
        "PATH": os.pathsep.join(map(str, folders)),
        "VIRTUAL_ENV": str(tmp_path / "venv"),
        "PYTHONPATH": "lib",
        "LD_LIBRARY_PATH": str(top / "build"),
        "PRE_COMMIT_TO_REF": "main",
        "DB": "mine",
        "LANG": "C",
        "https_proxy": "kept",
    }
    variables, withheld = newcomer_environment(inherited, top, tmp_path / "fresh/app")
    kept = {name: variables[name] for name in inherited if name in variables}
    assert kept == {"PATH": str(tmp_path / "app-tools"), "LANG": "C", "https_proxy": "kept"}
    assert withheld == ("DB", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH", "VIRTUAL_ENV")


def test_a_repository_at_the_home_folder_keeps_its_toolchains(home, tmp_path):
    inherited = {"HOME": str(home), "PATH": str(home / ".cargo/bin")}
    assert newcomer_environment(inherited, home, tmp_path).withheld == ()
