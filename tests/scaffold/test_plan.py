import signal

import pytest

from support.source import contents
from warmstart.scaffold.plan import all_or_nothing


def change_everything(top, then):
    with all_or_nothing() as journal:
        journal.write(top / "script", b"new")
        journal.write(top / "notes", None)
        journal.write(top / "a/b/c", b"new")
        for name in ("link", "link.legacy", "repository"):
            journal.watch(top / name)
        (top / "link").rename(top / "link.legacy")
        (top / "link").write_text("new")
        (top / "repository/objects").mkdir(parents=True)
        then()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_undoes_every_step(blank, number, request):
    # A suite that runs in the background inherits an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    blank.write({"script": "#!/bin/sh\n", "notes": "mine"})
    (blank.path / "link").symlink_to("notes")
    before = contents(blank)
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        change_everything(blank.path, then=lambda: signal.raise_signal(number))
    assert contents(blank) == before
