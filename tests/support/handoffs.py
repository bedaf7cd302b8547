"""Read a handoff's text, and change one field of it."""

from warmstart.format.parsed import Item
from warmstart.format.write_handoff import FieldChange, write_changes
from warmstart.logbook.store import parse_handoff


def read_handoff(text, field_names=None):
    return parse_handoff(text, field_names or {})


def set_items(text, field, texts, field_names=None, tags=()):
    listed = [item for item in read_handoff(text, field_names).items(field) if item.is_listed]
    change = FieldChange(listed, [Item(each, tags=tags) for each in texts])
    return write_changes(text, {field: change}, (), field_names or {})


def append_items(text, field, texts):
    return write_changes(text, {field: FieldChange((), [Item(each) for each in texts])}, (), {})
