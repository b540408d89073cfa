"""What a cell looks like. The patterns suit both Python's re and Arrow's RE2."""

import re
from functools import lru_cache

NO_LABEL = r"(?i:|n/?a|[+-]?nan|null|#n/?a|<na>)"
MISSING = rf"(?:{NO_LABEL}|(?i:none|nat|n\.a\.|#nv|\.{{1,3}}|-+|\*+|[+-]?inf(?:inity)?|[+-]?∞))"
BLANKS = " \u00a0\u202f\u2009"
SPACES = BLANKS + "'\u2019"  # that group thousands
MINUSES = "[\u2212\u2013\u2012\uff0d]"
UNIT = r"(?:[%‰€£¥₹₩₽₺₪฿]|[A-Z]{0,2}\$|kr|zł|Kč|CHF|EUR|GBP|USD)"
MARKS = (".", ",")

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?:[A-Z][a-z]+,? )?(?:"
    r"[0-9]{1,4}[-/][0-9]{1,4}|[0-9]{1,4}\.[0-9]{1,2}\.[0-9]{1,4}|[0-9]{1,2}:[0-9]{2}|[0-9]{8}T"
    rf"|[0-9]{{1,4}}\.?[- /]?{_MONTH}|{_MONTH}\.?[- /][0-9]"
    r"|[0-9]{4}[- /]?[WQMwq][0-9]|[Qq][1-4][- /][0-9]{4}"
    r")(?:[^,;|\t]|, )*"
)


def number_pattern(mark: str, unit: str = "") -> str:
    """With this decimal mark, and with the `unit`, a pattern too, before or after the digits.
    Brackets are an accountant's minus."""
    group = f"[{other_mark(mark)}{SPACES}]"
    thousands = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{thousands}|{lakhs})"
    digits = rf"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"

    def signed(amount: str) -> str:
        return rf"(?:[+-]?{amount}|\({amount}\))"

    def with_unit(amount: str) -> str:
        return f"(?:{unit}[{BLANKS}]*{amount}|{amount}[{BLANKS}]*{unit})"

    if not unit:
        return signed(digits)
    return f"(?:{signed(with_unit(digits))}|{with_unit(signed(digits))})"


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def unit_of(cell: str) -> str:
    found = re.search(UNIT, cell)
    return found[0] if found else ""


@lru_cache(2**14)
def marks(cell: str) -> frozenset[str]:
    """The decimal marks under which the cell is a number."""
    text = re.sub(MINUSES, "-", cell.strip())
    unit = re.escape(unit_of(text))
    return frozenset(mark for mark in MARKS if re.fullmatch(number_pattern(mark, unit), text))


def is_date(cell: str) -> bool:
    return not marks(cell) and bool(re.fullmatch(DATE, cell.strip()))


def is_datum(cell: str) -> bool:
    return bool(marks(cell)) or is_date(cell)


def is_missing(cell: str) -> bool:
    return bool(re.fullmatch(MISSING, cell.strip()))


def is_stand_in(cell: str) -> bool:
    """What stands in place of a number: a laboratory's <0.5, or a spreadsheet's #DIV/0!."""
    return bool(re.match(r"\s*([<>≤≥~]=? ?[-+.]?[0-9]|#[A-Z/0]{3,}[!?]\s*$)", cell))


def is_word(cell: str) -> bool:
    """Text that could be a name. What starts like a number is more likely a typo in one."""
    is_numeric = is_datum(cell) or is_stand_in(cell) or re.match(r"\s*[-+]?[0-9]", cell)
    return not (is_numeric or is_missing(cell))


def are_mostly_data(values: list[str]) -> bool:
    known = [cell for cell in values if not is_missing(cell)]
    return bool(known) and 2 * sum(map(is_datum, known)) >= len(known)
