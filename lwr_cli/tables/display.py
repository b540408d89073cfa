"""Small tables for people to read: at a terminal, and in Markdown."""

import re
from collections.abc import Collection, Iterable, Sequence

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from lwr_cli.text import printable

# An underscore inside a word is plain text, and names of benchmarks are full of them.
MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def show(columns: dict[str, list[str]], styles: Iterable[str], left: Collection[str] = ()) -> None:
    """With a style for each row. The columns that are not `left` are aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, show_edge=False)
    for name in columns:
        side = "left" if name in left else "right"
        table.add_column(Text(printable(name)), justify=side, overflow="fold")  # type: ignore[arg-type]
    for style, *cells in zip(styles, *columns.values(), strict=True):
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    Console().print(table)


def markdown(
    columns: dict[str, list[str]], stressed: Sequence[Collection[str]], left: Collection[str]
) -> bytes:
    """`stressed` names the columns that are bold in each row."""
    lines = [list(map(_escaped, columns)), ["---" if name in left else "---:" for name in columns]]
    for bold, *cells in zip(stressed, *columns.values(), strict=True):
        texts = zip(columns, map(_escaped, cells), strict=True)
        lines.append([f"**{text}**" if name in bold else text for name, text in texts])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines).encode()


def _escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", printable(text))
