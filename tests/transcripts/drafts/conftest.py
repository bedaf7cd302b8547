import json

import pytest

from warmstart.transcripts.drafts.load import load_draft


@pytest.fixture
def top(tmp_path):
    return tmp_path.resolve() / "app"


@pytest.fixture
def drafted(tmp_path, top):
    """Return the draft from a file that holds this text, or this value as JSON."""

    def draft(content, **options):
        path = tmp_path / "summary"
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_bytes(text.encode())
        return load_draft(path, top, **options)

    return draft
