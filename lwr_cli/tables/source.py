"""A path or standard input -> unpacked bytes that can be read more than once."""

import gzip
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal

import numpy as np

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.text import file_name

type Kind = Literal["parquet", "workbook", "json", "text"]

PIECE = limits.LINE_BYTES
SCAN_BYTES = limits.LINE_BYTES  # no more, or too long a line could hide within one piece
GZIP = b"\x1f\x8b"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
FOREIGN = {b"%PDF-": "a PDF", b"\x89PNG": "a picture"}
JSON_STARTS = (b'{"', b'[{"', b"[]", b"[[")
UNSEEN = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # blanks, in UTF-16 too, and byte order marks


@dataclass(frozen=True)
class Source:
    """A file on disk, or a `spool` that holds what came from a pipe or had to be converted."""

    name: str
    size: int
    memory: int  # the bytes that a spool for it may hold before it moves to disk
    path: str = ""
    changed: int = 0  # the time of the file's last change, when it was opened
    spool: IO[bytes] | None = None
    start: int = 0  # after any byte order mark

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with (
            _explained(self.name),
            nullcontext(self.spool) if self.spool else open(self.path, "rb") as file,
        ):
            file.seek(0)
            yield file

    def read(self, start: int, count: int) -> bytes:
        """Rows that are added to the file while it is read are left for the next run."""
        with self.open() as file:
            file.seek(start)
            return file.read(max(0, min(count, self.size - start)))

    def pieces(self) -> Iterator[bytes]:
        return (self.read(start, SCAN_BYTES) for start in range(self.start, self.size, SCAN_BYTES))

    @cached_property
    def kind(self) -> Kind:
        return _kind(self.name, self.read(0, PIECE))

    def check_unchanged(self) -> None:
        with _explained(self.name):
            if self.path and os.stat(self.path).st_mtime_ns != self.changed:
                raise InputError(f"{self.name} changed while in use. Give a copy, or a pipe.")


def display_name(path: str) -> str:
    return "standard input" if path == "-" else file_name(path)


def open_source(path: str, memory: int) -> Source:
    name = display_name(path)
    with (
        _explained(name),
        nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as opened,
    ):
        file: Any = opened
        facts = os.fstat(file.fileno())
        if file.peek(len(GZIP)).startswith(GZIP):
            file = gzip.GzipFile(fileobj=file)
        elif path != "-" and stat.S_ISREG(facts.st_mode) and facts.st_size:
            return Source(name, facts.st_size, memory, path, facts.st_mtime_ns)
        first = file.read(PIECE)
        pieces: Iterable[bytes] = chain([first], iter(lambda: file.read(PIECE), b""))
        if (kind := _kind(name, first)) in ("text", "json"):
            pieces = map(RowCounter(name, kind).count, pieces)
        return spooled(name, pieces, memory)


def spooled(name: str, pieces: Iterable[bytes], memory: int) -> Source:
    spool = SpooledTemporaryFile(memory)  # noqa: SIM115  it is read until the run ends
    for piece in pieces:
        try:
            spool.write(piece)
        except OSError as error:
            raise InputError(
                f"Cannot keep a copy of {name}: {error.strerror}. Set TMPDIR to a folder with room."
            ) from None
    return Source(name, spool.tell(), memory, spool=spool)


@dataclass
class RowCounter:
    """Refuses too many rows, or too long a line, before any of it is parsed."""

    name: str
    kind: Kind
    most_rows: int = 1
    open_line: int = 0  # the bytes since the last line end

    def count(self, piece: bytes) -> bytes:
        if self.kind == "json":
            self.most_rows += piece.count(b"{")
        else:
            self._check_length(piece)
            self.most_rows += count_lines(piece)
        check_rows(self.name, self.most_rows - 2)  # the header, and a last line with no end
        return piece

    def _check_length(self, piece: bytes) -> None:
        ends = [at for at in (piece.find(b"\n"), piece.find(b"\r")) if at >= 0]
        self.open_line += min(ends, default=len(piece))
        if self.open_line > limits.LINE_BYTES:
            raise InputError(
                f"{self.name}, line {self.most_rows} is longer than the limit of "
                f"{limits.LINE_BYTES >> 20} MiB. Save the table with one row a line."
            )
        if ends:
            self.open_line = len(piece) - 1 - max(piece.rfind(b"\n"), piece.rfind(b"\r"))


def most_rows(source: Source) -> int:
    """No fewer than it has."""
    counter = RowCounter(source.name, source.kind)
    for piece in source.pieces():
        counter.count(piece)
    return counter.most_rows


def count_lines(text: bytes) -> int:
    """Its line ends, of any of the three kinds."""
    codes = np.frombuffer(text, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in text:
        returns = codes == ord("\r")
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return int(np.count_nonzero(ends))


def check_rows(name: str, rows: int) -> None:
    if rows > limits.ROWS:
        raise InputError(f"{name} has more than the limit of {limits.ROWS:,} rows. Keep fewer.")


def check_columns(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Keep the columns that the model needs."
        )


def _kind(name: str, start: bytes) -> Kind:
    for mark, what in FOREIGN.items():
        if start.startswith(mark):
            raise InputError(f"{name} is {what}, not a table. Save the data as CSV.")
    if start.startswith(b"PAR1") and b"\0" in start:
        return "parquet"
    if start.startswith(WORKBOOKS):
        return "workbook"
    return "json" if start[:4096].translate(None, UNSEEN).startswith(JSON_STARTS) else "text"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Pack it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
