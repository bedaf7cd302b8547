"""Fields kept in a table: one to a row, one to a column, or as tasks with a status."""

from collections.abc import Iterator

from warmstart.logbook.blocks import Block
from warmstart.logbook.document import Document, cell_lines, cell_text
from warmstart.logbook.reading.dates import moment, newest_first
from warmstart.logbook.reading.names import Names
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.records import Item
from warmstart.logbook.vocabulary import phrases, plain

_SIGNS = {"✅": "done", "✔": "done", "☑": "done", "🚧": "pending", "⏳": "pending", "⬜": "pending"}


def table_places(document: Document, table: Block, names: Names) -> list[Place]:
    """The places in a table that stands under no field's heading."""
    header, *rows = table.children
    columns = {n: field for n, cell in enumerate(header.cells) if (field := _field(cell, names))}
    columns = {n: field for n, field in columns.items() if not _is_tally(rows, n)}
    if len(set(columns.values())) > 1 and {"done", "next"} & set(columns.values()):
        return list(_by_column(header, rows, columns))
    keyed = [(row, field) for row in rows if (field := _field(row.cells[0], names))]
    if len(header.cells) > 1 and len({field for _, field in keyed}) > 2 * (len(header.cells) > 2):
        return [_cell(field, row.cells[0], row, 1) for row, field in keyed]
    return list(_by_status(document, header, rows, names))


def _field(cell: str, names: Names) -> str | None:
    meaning = names.meaning(cell.strip("*_:： "))
    return meaning.field if meaning and meaning.exact else None


def _is_tally(rows: list[Block], column: int) -> bool:
    """Whether a column such as "Done" only counts things."""
    text = "".join(row.cells[column] for row in rows)
    return len(rows) > 1 and any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _by_column(header: Block, rows: list[Block], columns: dict[int, str]) -> Iterator[Place]:
    titles = [row.cells[0] for row in rows]
    ages = dict.fromkeys(range(len(rows)), 0)
    if any(map(moment, titles)):
        ages = {position: age for age, position in enumerate(newest_first(titles))}
    for position, row in enumerate(rows):
        for column, field in columns.items():
            yield _cell(field, header.cells[column], row, column)._replace(age=ages[position])


def _cell(field: str, title: str, row: Block, column: int) -> Place:
    items = tuple(
        Item(cell_text(line), row.line, row.end) for line in cell_lines(row.cells[column])
    )
    return Place(
        field, cell_text(title), "cell", Grade.NAMED, row.line, row.end, items, column=column
    )


def _by_status(
    document: Document, header: Block, rows: list[Block], names: Names
) -> Iterator[Place]:
    columns = [n for n, cell in enumerate(header.cells) if plain(cell) in phrases("entry.status")]
    for row in rows if columns else ():
        status = row.cells[columns[0]]
        field = _field(status, names) or _SIGNS.get(status[:1])
        if field in ("done", "pending", "next"):
            items = tuple(document.items(row))
            yield Place(field, cell_text(status), "row", Grade.IMPLIED, row.line, row.end, items)
