"""However a file is saved or damaged, each row is read, or named in a warning or an error."""

import random
import re

import pytest

LABELS = ["a", "#7", "b c", 'say "so"', '5"', "Zürich", "p, q", "total cost", "two\nlines", "-"]
TITLES = ["", "Run 4\n", "# made by hand\n", "Trial, second\n\n"]
DAMAGE = ['"', '"', ' "', "\n", "\r", "#", "# ", ",", ";", "\t", " ", "<", "x", "-", ""]


def as_cell(text, separator):
    is_plain = not re.search(rf"[{separator}\n]|^\"", text) and (
        separator.strip() or '"' not in text
    )
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def saved(chance, count):
    """The lines above the data, the text of each row, and the options that name the columns."""
    separator = chance.choice([",", ", ", ";", "\t", "|", " ", "   "])
    labels = chance.sample(LABELS, 3)
    if separator.isspace() and separator != "\t":
        labels = [label.replace("\n", " ") for label in labels]
    order = chance.sample(range(3), 3)
    ending = chance.choice(["\n", "\r\n"])

    def line(*cells):
        return separator.join(as_cell(cells[at], separator) for at in order) + ending

    rows = [line(f"{1000 + n}", f"{5000 + 7 * n}.5", chance.choice(labels)) for n in range(count)]
    if chance.random() < 0.3:
        return "", rows, f"-x {order.index(0) + 1} -y {order.index(1) + 1}"
    units = line("s", "kg", "text") * (chance.random() < 0.3)
    return chance.choice(TITLES) + line("x", "y", "note") + units, rows, ""


def read_rows(done):
    """The numbers of the rows that were fitted with their own x and y."""
    table = done.table
    x = next(table[name] for name in table if table[name].astype(str).str.match(r" *1\d{3}").any())
    y = (table.fit + table.residual).round(3)
    pairs = zip(x, y, strict=True)
    return [
        round((y - 5000.5) / 7) for x, y in pairs if y == y and float(x) == 1000 + (y - 5000.5) / 7
    ]


@pytest.mark.usefixtures("any_batches")
def test_a_whole_file_gives_every_row(lwr, seed_of_slow_draw):
    chance = random.Random(seed_of_slow_draw)
    count = chance.choice([3, 8, 70, 250])
    top, rows, options = saved(chance, count)
    done = lwr(f"fit d.csv --tau inf {options}", d=top + "".join(rows))
    assert read_rows(done) == list(range(count))


@pytest.mark.usefixtures("any_batches")
def test_a_damaged_file_loses_no_row_in_silence(lwr, seed_of_slow_draw):
    chance = random.Random(seed_of_slow_draw)
    count = chance.choice([8, 70, 250])
    top, rows, options = saved(chance, count)
    damaged = {chance.choice([0, count - 1, chance.randrange(count)]) for _ in range(2)}
    for number in damaged:
        row = rows[number].rstrip("\r\n")
        at = chance.choice([0, len(row), chance.randrange(len(row))])
        rows[number] = (
            row[:at] + chance.choice(DAMAGE) + row[at + chance.choice([0, 0, 1, 99]) :] + "\n"
        )
    done = lwr(f"fit d.csv --tau inf {options}", d=top + "".join(rows))
    if done.status:
        done.assert_refused("d.csv")
        return
    assert set(read_rows(done)) >= set(range(count)) - damaged
    # A damaged row may now be a comment or an empty line. Any other is written, or warned of.
    due = sum(bool(re.search(r"\d", row)) and not row.lstrip().startswith("#") for row in rows)
    assert len(done.table) >= due or "skipped" in done.err
