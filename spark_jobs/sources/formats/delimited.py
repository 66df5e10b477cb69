"""CSV and TSV files, as documents."""

import re
from collections.abc import Iterator
from itertools import count, islice

from spark_jobs.errors import UserError
from spark_jobs.sources.boundaries import BETWEEN_LINES, Buffer, Cutter
from spark_jobs.sources.columns import (
    Columns,
    Fields,
    WrongColumns,
    choose_columns,
    folded,
    inference_note,
    is_inferred,
    wanted_columns,
)
from spark_jobs.sources.formats.csv_header import (
    Head,
    head_of,
    may_be_unquoted,
    names_text,
    needs_escape,
    width,
)
from spark_jobs.sources.formats.csv_rows import QUOTING_ADVICE, CsvRow, Dialect, lines_of, rows_in
from spark_jobs.sources.formats.records import ambiguous_text_error, record_document
from spark_jobs.sources.parsed import Row
from spark_jobs.sources.reader import FatalReadError, Reader
from spark_jobs.sources.rows.own_rows import SURROGATE
from spark_jobs.sources.streams import WrongEncoding
from spark_jobs.terminal import clipped, counted

_NUMBER = re.compile(r"\s*+(?:[-+]?[\d.,]++(?:[eE][-+]?\d+)?|NA|N/A|NaN|nan|NULL|null)?\s*+")
_NAME = re.compile(r"\s*+(?:[^\W\d][\w.-]*+)?\s*+")
_ESCAPE_ADVICE = "If \\\" stands for a quotation mark, as Spark writes it, give --escape '\\'"


def read(reader: Reader) -> Iterator[Row]:
    if not (head := head_of(reader)):
        return
    options, dialect, header = reader.options, head.dialect, head.header
    names = _column_names(reader, head)
    numbers = _columns_of_numbers(reader, head, names)
    fields: Fields = {(name,): "number" if name in numbers else "string" for name in names}
    chosen = _chosen(reader, head, fields)
    if not reader.split.lines_before:
        yield from map(reader.note_at, _notes(reader, head, names, chosen))
    # The text column was inferred because these hold numbers, so each row is checked for that.
    watched = [name for name in names if name in numbers and (name,) not in chosen.paths]
    watched = watched if is_inferred(chosen, options) else []
    is_in_doubt = may_be_unquoted(dialect, options)
    repeated = header.cells if len(names) > 1 and not options.no_header else None

    above = header.line - 1 + (0 if options.no_header else len(header.lines))
    above = max(above, reader.split.lines_before)
    lines = islice(lines_of(reader), above - reader.split.lines_before, None)
    for row in rows_in(lines, dialect, above + 1):
        if is_in_doubt and len(row.lines) > 1:
            _check_multiline_cell(reader, row, dialect, len(names))
        if row.cells == repeated:
            note = "A row that repeats the header, as in joined files, was left out."
            yield reader.note_at(note, row.line)
            continue
        # A file with one column has no separator, so its commas need no quoting.
        cells = [row.text] if len(header.cells) == 1 < len(row.cells) else row.cells
        if problem := _problem(row, cells, len(names), dialect):
            yield reader.reject(problem, row.line, row.text.encode(errors="surrogateescape"))
            continue
        record = {name: cell or None for name, cell in zip(names, cells, strict=False)}
        for name in watched:
            if not _NUMBER.fullmatch(record[name] or ""):
                raise ambiguous_text_error(reader, chosen, [name], row.line)
        yield record_document(reader, chosen, record, row.line)


def record_cutter(reader: Reader) -> Cutter:
    """Guesses where a record ends. `well_formed_lines` has to confirm each guess."""
    head = head_of(reader)
    if not head or not head.dialect.is_quoted:
        return BETWEEN_LINES
    delimiter, escape = re.escape(head.dialect.delimiter), re.escape(head.dialect.escape or "")
    # A lone quotation mark after an ordinary character can only close a field.
    escaped = f"|{escape}." if escape else ""
    field = rf'(?:"(?:[^"{escape}]++|""{escaped})*+"|[^"{delimiter}\n]*+)'
    pattern = re.compile(rf'[^"{delimiter}{escape}\n]"(?:{delimiter}{field})*+\r?\n'.encode())

    def find(text: Buffer, position: int) -> int | None:
        if record := pattern.search(text, position):
            return record.end()
        return BETWEEN_LINES.find(text, position) if text.find(b'"', position) < 0 else None

    return BETWEEN_LINES._replace(find=find)


def well_formed_lines(reader: Reader) -> int | None:
    """How many lines a split has; None unless it is a run of whole, valid records."""
    counter = count()
    lines = (line for line, _ in zip(lines_of(reader), counter, strict=False))
    head = head_of(reader)
    if not head or any(row.error for row in rows_in(lines, head.dialect)):
        return None
    return next(counter)


def _column_names(reader: Reader, head: Head) -> list[str]:
    """A column without a name, or with one that is taken, gets its place as a suffix."""
    header = head.header
    if header.error:
        problem = _problem(header, [], 0, head.dialect)
        raise UserError(f"its first row, on line {header.line}, cannot be read: {problem}")
    if reader.options.no_header:
        return [f"column_{place}" for place in range(1, len(header.cells) + 1)]
    if SURROGATE.search(header.text):
        raise WrongEncoding
    if may_be_unquoted(head.dialect, reader.options) and len(header.lines) > 1:
        _check_multiline_cell(reader, header, head.dialect, width(header))
    given = [cell.strip() for cell in header.cells[: width(header)]]
    reserved, names, taken = {*map(folded, given)}, [], set()
    for place, name in enumerate(given):
        if not name or name in taken:
            name += f"_c{place}"
            while folded(name) in reserved:
                name += "_"
        names.append(name)
        taken.add(name)
    return names


def _columns_of_numbers(reader: Reader, head: Head, names: list[str]) -> set[str]:
    """Columns whose sampled cells are all numeric. None of them is inferred as the text."""
    records = [head.header, *head.sample] if reader.options.no_header else head.sample
    rows = [row.cells for row in records if len(row.cells) >= len(names)]
    rows = [cells for cells in rows if reader.options.no_header or cells != head.header.cells]
    wanted = {*map(folded, wanted_columns(reader.options))}
    return {
        name
        for place, name in enumerate(names)
        if rows
        and folded(name) not in wanted
        and all(_NUMBER.fullmatch(each[place]) for each in rows)
    }


def _chosen(reader: Reader, head: Head, fields: Fields) -> Columns:
    """Refuses a header that may be data, where taking it would lose rows."""
    options, place, header = reader.options, reader.file.address, head.header
    if head.titles and _may_be_a_record(head, reader):
        raise WrongColumns(
            f"The header of {place} may be line {head.titles[0].line} ({_shown(head.titles[0])}) "
            f"or line {header.line} ({_shown(header)}). Remove a title, or put an empty row below "
            "it. For a file of one column, give a --delimiter that it does not hold."
        )
    if not options.no_header and not names_text(header, options) and _reads_like_data(header):
        raise WrongColumns(
            f"{place} has no column {wanted_columns(options)[0]}, and seems to have no header "
            f"row: line {header.line} is {_shown(header)}. If that is data, give --no-header. "
            "Otherwise name one of those columns with --text-column."
        )
    try:
        return choose_columns(fields, options, place)
    except WrongColumns as mistake:
        if options.no_header:
            raise
        raise WrongColumns(
            f"{mistake} Line {header.line} was taken for the header. If it is data, give "
            "--no-header; if the header is below it, remove it. --delimiter names another "
            "separator."
        ) from None


def _may_be_a_record(head: Head, reader: Reader) -> bool:
    """Whether the row below a title could as well be data, and the title its header."""
    if any(
        names_text(row, reader.options) for row in head.sample if row.cells != head.header.cells
    ):
        return not head.is_set_off
    if head.is_set_off and head.sample and not any(map(str.isdigit, head.header.cells)):
        return False
    return (
        not head.sample
        or head.dialect.is_spaced
        or any(names_text(row, reader.options) for row in head.titles)
        or any(cell.strip() and _NUMBER.fullmatch(cell) for cell in head.header.cells)
    )


def _reads_like_data(row: CsvRow) -> bool:
    return any(
        len(cell.split()) > 2 or cell.strip().isdigit() or cell.endswith((".", "!", "?", "。"))
        for cell in row.cells
    )


def _notes(reader: Reader, head: Head, names: list[str], chosen: Columns) -> Iterator[str]:
    options, header = reader.options, head.header
    is_evident = names_text(header, options) and all(map(_NAME.fullmatch, header.cells))
    if head.titles:
        yield f"The header is line {header.line}: {_shown(header)}. What is above it is a title."
    elif not options.no_header and not is_evident:
        yield f"The header is {_shown(header)}. If that row is data, give --no-header."
    if is_inferred(chosen, options):
        yield inference_note(chosen)
    for text, *_ in chosen.text:
        if sum(folded(name) == folded(text) for name in names) > 1:
            yield f"The text is the column {text}; another differs only in letter case."
    if not options.no_header:
        pairs = zip(header.cells, names, strict=False)
        if renamed := [name for cell, name in pairs if cell.strip() not in ("", name)]:
            yield f"Columns that repeat a name are called {', '.join(renamed[:10])}."
    if not head.dialect.is_quoted and not options.no_quoting:
        yield "Quotation marks were read as ordinary characters, as they do not enclose cells."


def _shown(row: CsvRow) -> str:
    text = row.text.encode(errors="replace").decode()
    return f'"{clipped(text, 200)}"'


def _check_multiline_cell(reader: Reader, row: CsvRow, dialect: Dialect, columns: int) -> None:
    """Refuse a multi-line TSV cell whose lines could each be a record, even under quarantine."""
    ends = row.lines[0], row.lines[-1]
    if row.error or all(line.count("\t") + 1 >= columns for line in ends):
        advice = f" {_ESCAPE_ADVICE}." if needs_escape(row, dialect) else ""
        raise FatalReadError(
            f"A quotation mark on line {row.line} of {reader.file.address} opens a cell that runs "
            f"to line {row.line + len(row.lines) - 1}. If each line is a row, give --no-quoting; "
            f"if the cell has line breaks, give --quoting.{advice}"
        )


def _problem(row: CsvRow, cells: list[str], columns: int, dialect: Dialect) -> object:
    if row.error:
        last = f", up to line {row.line + len(row.lines) - 1}" * (len(row.lines) > 1)
        problem, advice = f"its quoting is broken ({row.error}{last})", QUOTING_ADVICE
    elif not all(map(str.isascii, row.lines)) and any(map(SURROGATE.search, row.lines)):
        return WrongEncoding()
    elif len(cells) != columns and (len(cells) < columns or "".join(cells[columns:]).strip()):
        problem = f"it has {counted(len(cells), 'field')}, and the header has {columns}"
        advice = (
            f"A text that holds {dialect.delimiter!r} or a line break needs quotation marks around "
            "it; --delimiter names another separator"
        )
    else:
        return None
    return f"{problem}. {_ESCAPE_ADVICE if needs_escape(row, dialect) else advice}"
