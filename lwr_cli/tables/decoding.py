"""Bytes -> UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

lazy import chardet

from lwr_cli.errors import InputError, Warn
from lwr_cli.tables.source import PIECE, Source, spooled

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def as_utf8(source: Source, given: str | None, warn: Warn) -> Source:
    encoding = given or _encoding(source)
    if encoding.lower().startswith("utf-8"):
        for _ in _decoded(source, encoding):  # it needs no copy, only the check
            pass
    elif encoding != "ascii" or given:
        source = spooled(source.name, _decoded(source, encoding), source.memory)
        if not given:
            warn(f"{source.name} is not UTF-8, and was read as {encoding}. --encoding sets that.")
    start = source.read(0, PIECE)
    if b"\0" in start:
        raise InputError(
            f"{source.name} is binary, or text in an unusual encoding. Save it as CSV in UTF-8, or "
            "name its encoding with --encoding, such as utf-16-le."
        )
    return replace(source, start=len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8))


def _encoding(source: Source) -> str:
    """Of the first line that is not ASCII. A bad byte further on is then an error with its line."""
    start = 0
    for piece in source.pieces():
        if not piece.isascii() and (found := re.search(rb"[\x80-\xff]", piece)):
            line = source.read(start + found.start(), PIECE).splitlines()[0]
            return chardet.detect(line, include_encodings=ENCODINGS)["encoding"] or "ascii"
        start += len(piece)
    return "ascii"


def _decoded(source: Source, encoding: str) -> Iterator[bytes]:
    line = 1
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zip
        for text in codecs.iterdecode(source.pieces(), encoding):
            yield text.encode()
            line += text.count("\n")
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{source.name}, line {line}: the byte 0x{error.object[error.start]:02X} is not text "
            f"in the file's encoding, {encoding}. Mend that line, give --encoding, or save a "
            "binary file as CSV."
        ) from None
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {source.name}: {error}. Check --encoding.") from None
