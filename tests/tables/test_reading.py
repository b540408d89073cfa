"""Files as people save them give the result of a clean one."""

import csv
import io
import random

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("any_batches")

X, Y = [-1.5, 0.25, 2.0, 3.75, 1200.5], [10.5, -3.25, 4000.75, 8.0, 1.5]
ROWS = "-1.5,10.5\n0.25,-3.25\n2.0,4000.75\n3.75,8.0\n1200.5,1.5\n"
CLEAN = "x,y\n" + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change, text=ROWS):
    return "".join(change(at, line) + "\n" for at, line in enumerate(text.splitlines()))


FORMS = {
    "no header": ROWS,
    "no last line end": CLEAN.rstrip(),
    "aligned": each_line(lambda _, line: "{:>9} {:>9}".format(*line.split(",")), CLEAN),
    "spaces after commas": CLEAN.replace(",", ", "),
    "thousands": CLEAN.replace("4000.75", '"4,000.75"').replace("1200.5", '"1,200.5"'),
    "german thousands": GERMAN.replace("4000", "4.000").replace("1200", "1.200"),
    "french thousands": GERMAN.replace("4000", "4\u202f000").replace("1200", "1\xa0200"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "title with a comma": "Trial 4, second run\n" + CLEAN,
    "padded title": "Readings,\n,\n" + CLEAN,
    "comments": '# a "quote, and more\n# 1,2\n' + CLEAN + "# end\n",
    "commented header": "# x y\n" + ROWS.replace(",", " "),
    "sep line": "sep=;\n" + GERMAN,
    "other names": "Größe,weight (kg)\n" + ROWS,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "pandas index": ",a,b\n" + each_line(lambda at, line: f"{at},{line}"),
    "row names": '"a" "b"\n' + each_line(lambda at, line: f'"{at + 1}" {line.replace(",", " ")}'),
}


def assert_read_as_clean(done):
    assert done.status == 0, done.err
    assert done.table.fit.to_numpy() == pytest.approx(np.polyval(np.polyfit(X, Y, 1), X))
    assert (done.table.fit + done.table.residual).tolist() == pytest.approx(Y)


@pytest.mark.parametrize("form", FORMS)
def test_usual_forms(lwr, form):
    assert_read_as_clean(lwr("fit d.csv --tau inf", d=FORMS[form]))


def in_a_random_dialect(chance, notes):
    separator, mark = chance.choice(",;\t|"), chance.choice(".,")
    ending, text = chance.choice(["\n", "\r\n", "\r"]), io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    order, spare = chance.sample(range(3), 3), [""] * chance.randrange(2)
    text.write(chance.choice(["", "Results" + ending, "# saved on 2026-01-02" + ending * 2]))
    names = [chance.choice(["x", "X", " x "]), chance.choice(["y", "Y "]), "note"]
    writer.writerow([names[at] for at in order] + spare)
    for x, y, note in zip(X, Y, notes, strict=True):
        cells = [str(x).replace(".", mark), str(y).replace(".", mark), note]
        writer.writerow([cells[at] for at in order] + spare)
        text.write(chance.choice(["", "", "", ending, separator * (2 + len(spare)) + ending]))
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def test_random_dialects(lwr, seed_of_draw):
    chance = random.Random(seed_of_draw)
    notes = chance.choices(["007", "a, b", "a;b|c", 'say "so"', "café €", "=A1", "1,50"], k=5)
    done = lwr("fit d.csv --tau inf", d=in_a_random_dialect(chance, notes))
    assert_read_as_clean(done)
    assert [row["note"] for row in csv.DictReader(io.StringIO(done.out))] == notes


def test_a_damaged_file_ends_in_a_result_or_one_clear_line(lwr, seed_of_draw):
    chance = random.Random(seed_of_draw)
    damaged = bytearray(in_a_random_dialect(chance, ["2026-01-02"] * 5))
    for _ in range(chance.randint(1, 6)):
        at = chance.randrange(len(damaged) + 1)
        damaged[at : at + chance.choice([0, 1, 9])] = chance.choices(b'",;\n\r\0\xff e-9#', k=2)
    done = lwr(f"fit d.csv --tau inf {chance.choice(['', '-x note'])}", d=bytes(damaged))
    if done.status:
        done.assert_refused()
    else:
        assert done.table.fit.notna().any()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        ("x,y\n", ["no rows"]),
        ("Title\n\nx,y\n1,2\n\n2,3O\n3,4\n4,5\n5,6\n", ["line 6", "column y", "'3O'"]),
        ('x,y,n\n1,2,"a\nb"\n2,oops,c\n3,4,d\n', ["line 4", "'oops'"]),
        ("x,y\n1,2\n2,3,4\n3,4\n4,5\n", ["line 3", "ragged"]),
        ("x,y\n1,2,5\n2,3,5\n3,4,5\n", ["line 2", "3 cells"]),
        ("x\ty\n1\t1,234\n2\t2,345\n3\t3,456\n", ["line 2", "ambiguous", "--decimal"]),
        ("x,y\n01/02/2026,1\n01/03/2026,2\n", ["ambiguous", "--date-format"]),
        ("x,y\n2026-01-01,1\n2026-02-30,2\n2026-03-01,2\n", ["line 3", "not a date"]),
        ("x,y,y\n1,2,3\n2,3,4\n", ["repeated"]),
        ("a,b,c\n1,2,3\n2,3,4\n", ["a, b, c", "-x and -y"]),
        ("x,y\n1,yes\n2,no\n3,no\n4,maybe\n5,yes\n", ["line 5", "column y", "third label"]),
        ('x,y,n\n1,2,"a\n2,3,b\n3,4,c\n', ["quote"]),
        (b"PK\x03\x04\0\0", ["workbook"]),
        (b"\x1f\x8b\x08\0\0", ["damaged gzip"]),
        (b"PAR1\0\0", ["damaged Parquet"]),
        (bytes(range(256)), ["binary"]),
    ],
)
def test_a_file_that_cannot_be_read_one_way_names_its_cause(lwr, text, words):
    lwr("fit d.csv --tau 1", d=text).assert_refused("d.csv", *words)


@pytest.mark.parametrize(("mark", "first"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_two_readings(lwr, mark, first):
    done = lwr(f"fit d.csv --tau 1 --decimal {mark}", d="x\ty\n1\t1,234\n2\t2,345\n")
    assert done.table.fit[0] == pytest.approx(first)


def test_the_separator_and_encoding_options(lwr):
    text = CLEAN.replace("x,y", "長さ,y").replace(",", ":").encode("shift-jis")
    assert_read_as_clean(lwr("fit d.csv --tau inf --sep : --encoding shift-jis -x 長さ", d=text))
