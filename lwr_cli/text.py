"""Small pieces of wording that messages and figures share."""

import os
import unicodedata
from collections.abc import Iterable


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else repr(c)[1:-1] for c in text)


def file_name(path: str) -> str:
    """With any bytes that are not UTF-8 spelled out, so that it can be written as text."""
    return os.fsencode(path).decode(errors="backslashreplace")


def folded(name: str) -> str:
    """So that names match whatever their case and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shortened, names[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
