"""What a cell looks like. The patterns suit both Python's re and Arrow's RE2."""

import re

NO_LABEL = r"(?i:|n/?a|[+-]?nan|null|#n/?a|<na>)"
MISSING = rf"(?:{NO_LABEL}|(?i:none|nat|n\.a\.|#nv|\.|--?|[+-]?inf(?:inity)?|[+-]?∞))"
SPACES = " \u00a0\u202f\u2009'\u2019"  # that group thousands
MINUSES = "[\u2212\u2013\u2012\uff0d]"


def _number(point: str, comma: str) -> str:
    group = f"[{comma}{SPACES}]"
    thousands = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    whole = f"(?:[0-9]+|{thousands}|{lakhs})"
    return rf"[+-]?(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][+-]?[0-9]+)?"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?:[A-Z][a-z]+,? )?(?:"
    r"[0-9]{1,4}[-/][0-9]{1,4}|[0-9]{1,4}\.[0-9]{1,2}\.[0-9]{1,4}|[0-9]{1,2}:[0-9]{2}|[0-9]{8}T"
    rf"|[0-9]{{1,4}}\.?[- /]?{_MONTH}|{_MONTH}\.?[- /][0-9]"
    r").*"
)


def marks(cell: str) -> set[str]:
    """The decimal marks under which the cell is a number."""
    text = re.sub(MINUSES, "-", cell.strip())
    return {mark for mark, pattern in NUMBER.items() if re.fullmatch(pattern, text)}


def is_datum(cell: str) -> bool:
    return bool(marks(cell) or re.fullmatch(DATE, cell.strip()))


def is_missing(cell: str) -> bool:
    return bool(re.fullmatch(MISSING, cell.strip()))


def is_word(cell: str) -> bool:
    """Text that could be a name. What starts like a number is more likely a typo in one."""
    return not (is_missing(cell) or is_datum(cell) or re.match(r"\s*[-+]?[0-9]", cell))
