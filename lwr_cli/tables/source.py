"""A path or standard input -> bytes, unpacked and within the limits."""

import codecs
import gzip
import io
import os
import sys
import zlib
from contextlib import nullcontext

from charset_normalizer import from_bytes

from lwr_cli import limits
from lwr_cli.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # by preference: almost any bytes are valid cp1252
PIECE = 2**26
FOREIGN = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
}


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str) -> bytes:
    name = display_name(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            check_size(name, size := os.fstat(file.fileno()).st_size)
            pieces: list[bytes] = []
            while piece := file.read(PIECE if pieces or not size else size):
                pieces.append(piece)
                check_size(name, sum(map(len, pieces)))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    raw = b"".join(pieces)
    return _unpack(name, raw) if raw.startswith(b"\x1f\x8b") else raw


def check_size(name: str, size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {limits.UNPACKED_BYTES >> 30} GiB, unpacked. "
            "Keep fewer rows or columns."
        )


def _unpack(name: str, packed: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            start = file.read(PIECE)
            if len(start) < PIECE:
                return start
            # The trailer gives the size modulo 4 GiB. Seeking measures it and keeps nothing.
            check_size(name, int.from_bytes(packed[-4:], "little"))
            check_size(name, file.seek(limits.UNPACKED_BYTES + 1))
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Pack it again.") from None


def as_utf8(name: str, raw: bytes, encoding: str | None) -> bytes:
    for mark, kind in FOREIGN.items():
        if raw.startswith(mark):
            raise InputError(f"{name} is {kind}, not a text table. Save the data as CSV.")
    text = _detected(raw) if encoding is None else _decoded(name, raw, encoding)
    if text is None or b"\0" in text[: limits.LINE_BYTES]:
        raise InputError(
            f"{name} is binary, or text in an unusual encoding. Save it as CSV in UTF-8, or name "
            "its encoding with --encoding, such as utf-16-le."
        )
    return text.removeprefix(codecs.BOM_UTF8)


def _detected(raw: bytes) -> bytes | None:
    # Tables are not prose, so no text is rejected for looking messy.
    matches = from_bytes(raw, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    for encoding in ENCODINGS:
        for match in matches:
            if encoding in match.could_be_from_charset:
                return raw if encoding == "utf_8" else str(match).encode()
    return None


def _decoded(name: str, raw: bytes, encoding: str) -> bytes:
    try:
        return raw.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as {encoding}: {error}. Check --encoding.") from None
