"""Runs of blanks between cells, which Arrow and the csv module cannot split at."""

import numpy as np

from lwr_cli.arrays import Array

ALIGNED = (" ", "  ")  # separators that stand for runs of at least so many blanks, or for a tab
TAB, NEWLINE, RETURN, SPACE, QUOTE = b'\t\n\r "'


def squeezed(text: bytes, separator: str) -> bytes:
    """Line for line. Gaps between aligned cells become tabs, and padding at the start of a cell
    goes."""
    codes = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    is_blank = codes == SPACE
    if separator in ALIGNED and b"\t" in text:
        is_blank |= codes == TAB
    edges = np.flatnonzero(is_blank[1:] != is_blank[:-1]) + 1
    starts, ends = edges.reshape(-1, 2).T
    before = codes[starts - 1]
    is_gap = _is_line_end(before)
    tabs = starts[:0]
    if separator in ALIGNED:
        is_margin = is_gap | _is_line_end(codes[ends])
        is_gap = is_margin | (ends - starts >= len(separator)) | (codes[starts] == TAB)
    else:
        is_gap |= before == ord(separator)
    if b'"' in text:
        is_gap &= ~_are_quoted(codes, starts)
    if separator in ALIGNED:
        tabs = starts[is_gap & ~is_margin]
    is_kept = ~is_blank if is_gap.all() else _outside(edges, is_gap, len(codes))
    is_kept[tabs] = True
    codes = codes.copy()
    codes[tabs] = TAB
    return codes[is_kept][1:-1].tobytes()


def _is_line_end(codes: Array) -> Array:
    return np.asarray((codes == NEWLINE) | (codes == RETURN))


def _are_quoted(codes: Array, places: Array) -> Array:
    """The quotes of a line with an odd number, such as 5" for inches, enclose nothing."""
    quotes = np.flatnonzero(codes == QUOTE)
    lines = np.searchsorted(np.flatnonzero(_is_line_end(codes)), quotes)
    paired = quotes[np.bincount(lines)[lines] % 2 == 0]
    return np.asarray(np.searchsorted(paired, places) % 2 == 1)


def _outside(edges: Array, is_gap: Array, count: int) -> Array:
    """Which of `count` bytes lie in no gap. The `edges` start and end each run of blanks."""
    is_kept = np.ones(len(edges) + 1, dtype=bool)
    is_kept[1::2] = ~is_gap
    return np.repeat(is_kept, np.diff(edges, prepend=0, append=count))
