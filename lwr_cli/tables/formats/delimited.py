"""A text table -> batches of text. Arrow parses stretches in which each line is a plain row, and
the csv module the others."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.parallel import streamed
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.formats.blanks import ALIGNED, squeezed
from lwr_cli.tables.formats.layout import Layout, find_layout
from lwr_cli.tables.formats.records import Record, records
from lwr_cli.tables.part import Part, Rows
from lwr_cli.tables.source import Source, count_lines, most_rows
from lwr_cli.text import counted, shortened

LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
SAMPLE_ROWS = 200  # lines with a digit, that are not comments
MOST_SAMPLE_LINES = 2000
SAMPLE_BYTES = 4 * limits.LINE_BYTES
FOOTER_LINES = 60
COLUMN_BYTES = 2**14  # a stretch has so many for each column, as each costs some calls
STRETCH_BYTES = (2**20, 2**23)  # the least and the most


def open_text(source: Source, dialect: Dialect) -> Part:
    rows = most_rows(source)
    lines = _top_lines(source, dialect.header or 0)
    top = b"".join(lines)
    layout = find_layout(source.name, top, dialect)
    first_line = layout.body[0].line if layout.body else len(lines) + 1
    above = sum(map(len, lines[: first_line - 1]))
    is_padded = _is_padded(top[above:], layout.separator)
    body = _Body(source, layout, source.start + above, first_line, is_padded)
    read_as = f"line {layout.header.row.line} gave the names" if layout.header else "no line fits"
    return Part(
        source.name,
        layout.names,
        [pa.string()] * len(layout.names),
        rows,
        body.read,
        source.check_unchanged,
        unit="line",
        separator=layout.separator,
        mark=layout.block.decimal_mark,
        is_csv=True,
        header_doubt=f"For the header, {read_as}; --header N and --sep overrule that.",
    )


def _top_lines(source: Source, header: int) -> list[bytes]:
    """Enough to hold rows of data, however long the notes above them."""
    top = source.read(source.start, SAMPLE_BYTES)
    lines: list[bytes] = []
    rows = 0
    for found in islice(re.finditer(LINE.encode(), top), header + MOST_SAMPLE_LINES):
        if rows == SAMPLE_ROWS or (found.end() == SAMPLE_BYTES and lines):
            break
        lines.append(found[0])
        rows += len(lines) > header and bool(re.match(rb"(?!\s*#\D).*\d", found[0]))
    return lines


def _is_padded(text: bytes, separator: str) -> bool:
    """Whether blanks follow the separators, so that they are no part of the cells."""
    mark = separator.encode()
    return mark + b' "' in text or 2 * text.count(mark + b" ") > text.count(mark)


@dataclass(frozen=True)
class _Body:
    """The rows of data, which run from `start` to the end of the file."""

    source: Source
    layout: Layout
    start: int
    first_line: int
    is_padded: bool

    @cached_property
    def width(self) -> int:
        return len(self.layout.names)

    def read(self, _: Collection[int]) -> Iterator[Rows]:
        self._check_quotes(self.layout.heading, own_rows=0)
        yield Rows({}, range(0), self.layout.skipped)
        line = self.first_line
        unfinished = b""
        footer = self._footer_start()
        for text, plain in streamed(self._as_plain_rows, self._stretches(footer)):
            if plain is None or unfinished:
                found, unfinished, after = self._records(unfinished + text, line)
                yield self._as_rows(found, [])
            else:
                after = line + len(plain[0])
                yield _without_blank_rows(plain, range(line, after))
            line = after
        found, unfinished, line = self._records(
            unfinished + self.source.read(footer, self.source.size), line
        )
        if unfinished:
            raise self._unclosed(line)
        notes = []
        while found and (self._is_note(found[-1]) or not found[-1].filled):
            notes.append(found.pop())
        yield self._as_rows(found, [row.line for row in notes if row.filled and not row.has_hash])

    def _footer_start(self) -> int:
        """The last lines are read apart, as notes may stand among them."""
        start = max(self.start, self.source.size - limits.LINE_BYTES)
        lines = self.source.read(start, limits.LINE_BYTES).rstrip().splitlines(keepends=True)
        if start > self.start and len(lines) < 2:
            return self.source.size
        return start + sum(map(len, lines[: max(len(lines) - FOOTER_LINES, start > self.start)]))

    def _stretches(self, end: int) -> Iterator[bytes]:
        """Of whole lines."""
        least, most = STRETCH_BYTES
        length = min(max(self.width * COLUMN_BYTES, least), most)
        rest = b""
        for start in range(self.start, end, length):
            text = rest + self.source.read(start, min(length, end - start))
            # A return at the very end may be half of a line end.
            cut = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
            rest = text[cut:]
            if cut:
                yield text[:cut]
        if rest:
            yield rest

    def _as_plain_rows(self, text: bytes) -> tuple[bytes, list[arrow.Column] | None]:
        """The text, and its columns if each line is one row."""
        separator = self.layout.separator
        tidy = squeezed(text, separator) if self.is_padded or separator in ALIGNED else text
        # A quote that is left open on the last line would swallow this empty one.
        tidy += b"\r\n" if tidy.endswith((b"\r", b"\n")) else b"\n\n"
        names = [str(at) for at in range(self.width)]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(tidy),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(tidy)),
                arrow_csv.ParseOptions(
                    delimiter="\t" if separator in ALIGNED else separator, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowException:  # a ragged row, or no thread to be had
            return text, None
        if len(table) != count_lines(tidy):
            return text, None
        columns = [arrow.whole(column)[:-1] for column in table.columns]
        return text, None if self._may_hold_other_lines(text, columns) else columns

    def _may_hold_other_lines(self, text: bytes, columns: list[arrow.Column]) -> bool:
        """Comments, or a repeat of the header, that have as many cells as a row."""
        block = self.layout.block
        if b"#" in text:
            comment = r"\s*#.*" if 0 in block.numeric else r"\s*#(\W.*)?"
            if (arrow.matches(columns[0], comment) & ~arrow.matches(columns[0], "#N/A")).any():
                return True
        named = [at for at in block.numeric if at < self.width and self.layout.names[at]]
        if not self.layout.header or not named:
            return False
        name = arrow.scalar(self.layout.names[named[-1]])
        return bool(pc.any(pc.equal(arrow.trimmed(columns[named[-1]]), name)).as_py())

    def _records(self, text: bytes, line: int) -> tuple[list[Record], bytes, int]:
        """The whole records, the text of a last one that is unfinished, and the next line."""
        found = records(text, self.layout.separator, line, self.is_padded)
        self._check_quotes(found, own_rows=1)
        if not found or not found[-1].is_open:
            return found, b"", line + count_lines(text)
        last = found.pop()
        return found, b"".join(text.splitlines(keepends=True)[last.line - line :]), last.line

    def _check_quotes(self, found: list[Record], own_rows: int) -> None:
        for row in found:
            if row.text and self._swallows_rows(row, own_rows):
                raise self._unclosed(row.line)

    def _swallows_rows(self, row: Record, own_rows: int) -> bool:
        """Whether a quoted cell of several lines is really a quote that was never closed."""
        separator = "\t" if self.layout.separator in ALIGNED else self.layout.separator
        lines = re.findall(LINE, row.text)
        try:
            if not row.is_open:
                list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
        bare = (line.replace('"', "").strip("\r\n").split(separator) for line in lines)
        rows_within = sum(self.layout.block.is_row(Record(0, split)) for split in bare)
        return rows_within > own_rows or len(row.text) > limits.LINE_BYTES

    def _as_rows(self, found: list[Record], skipped: list[int]) -> Rows:
        block = self.layout.block
        rows = []
        for row in found:
            is_whole = len(row.cells) == self.width
            if not row.filled:
                continue
            if block.is_comment(row):
                skipped += [row.line] * (is_whole and block.holds_data(row))
            elif row.trimmed in self._heading or (not is_whole and row.is_rule):
                skipped.append(row.line)
            elif is_whole:
                rows.append(row)
            else:
                raise self._ragged(row)
        columns = map(arrow.from_texts, zip(*(row.cells for row in rows), strict=True))
        return Rows(dict(enumerate(columns)), np.array([row.line for row in rows]), skipped)

    @cached_property
    def _heading(self) -> set[tuple[str, ...]]:
        """Files that were joined end to end repeat these lines."""
        return {row.trimmed for row in self.layout.heading if not self.layout.block.is_row(row)}

    def _is_note(self, row: Record) -> bool:
        """Under the data: a rule, or a sentence that has not the shape of a row."""
        block = self.layout.block
        if not row.filled or block.is_comment(row):
            return bool(row.filled) and not block.holds_data(row)
        words = " ".join(row.trimmed).strip()
        is_whole = len(row.cells) == self.width
        if is_whole and (row.filled > 1 or 0 not in block.numeric or self.width == 1):
            return False
        is_sentence = cells.is_word(row.cells[0]) and bool(re.search("[ :]", words))
        is_cut_short = block.holds_data(row) and 0 not in block.numeric
        return row.is_rule or (is_sentence and not is_cut_short)

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self.source.name}, line {line}: a quote is not closed, so it would swallow the rows "
            "below. Close the quote, or remove it."
        )

    def _ragged(self, row: Record) -> InputError:
        header = self.layout.header
        usual = f"the header, on line {header.row.line}, has" if header else "other rows have"
        return InputError(
            f"{self.source.name}, line {row.line} has {counted(len(row.cells), 'cell')} where "
            f"{usual} {self.width}: {shortened(' | '.join(row.cells))!r}. Mend or remove this "
            "ragged row, quote cells that hold the separator, or give --sep or --header."
        )


def _without_blank_rows(columns: list[arrow.Column], lines: range) -> Rows:
    is_blank = np.ones(len(lines), dtype=bool)
    for column in columns:
        is_blank &= arrow.blank(column)
        if not is_blank.any():
            return Rows(dict(enumerate(columns)), lines)
    is_kept = arrow.from_numpy(~is_blank)
    kept = [column.filter(is_kept) for column in columns]
    return Rows(dict(enumerate(kept)), (lines.start + np.flatnonzero(~is_blank)).astype(np.int32))
