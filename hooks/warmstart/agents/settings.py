"""Keep a copy of the settings that the after-tool hook needs: it cannot afford to parse YAML."""

import os

from warmstart.sessions.session_state import CONFIG, SessionState
from warmstart.sessions.versions import file_stamp
from warmstart.transcripts.json_values import JsonObject


def cached_settings(session: SessionState) -> JsonObject:
    """Return the `context` settings and the logbook's paths, read again if the config changes."""
    stamp, settings = file_stamp(os.path.join(session.top, CONFIG)), session.load("settings")
    if settings.get("stamp") != stamp:
        settings = {"stamp": stamp, **_read_settings(session.top)}
        session.save("settings", settings)
    return settings


def _read_settings(top: str) -> JsonObject:
    """Return the settings, or the defaults: the briefing reports a broken config."""
    from warmstart.config import Context
    from warmstart.errors import WarmstartError
    from warmstart.git.repo import Repo
    from warmstart.logbook.store import open_logbook

    try:
        logbook = open_logbook(Repo.find(top))
    except WarmstartError:
        return Context()._asdict()
    paths = logbook.config.paths
    return {
        **logbook.config.context._asdict(),
        "logbook": list(logbook.own_paths),
        "handoffs": [paths.progress, paths.handoffs],
    }
