"""Draft a handoff from a summary or a transcript: `handoff --from`."""
