"""Which lines are names, which are data and which are neither. The rows lie on y = 10 + 2 x."""

import pytest

pytestmark = pytest.mark.usefixtures("any_batches")

LINE = [12, 14, 16, 18, 20]


def rows(form="{x},{y}"):
    return "".join(form.format(x=x, y=y) + "\n" for x, y in enumerate(LINE, 1))


SPACED = rows("{x}  {y}")
# The text, the names that it gives, and the lines that the warning names.
READ = {
    "units": ("depth,heat\nm,degC\n" + rows(), "depth,heat", "line 2"),
    "long units": ("depth,heat\nmetres,degrees_C\n" + rows(), "depth,heat", "line 2"),
    "units in brackets": ("a;b\n[-];(kg/m3)\n" + rows("{x};{y}"), "a,b", "line 2"),
    "some units": ("day,rain\n,mm\n" + rows(), "day,rain", "line 2"),
    "a dash for no unit": ("day,share\n,-\n" + rows(), "day,share", "line 2"),
    "unknown units of x and y": ("x,y\nfathoms,reaumur\n" + rows(), "x,y", "line 2"),
    "field widths": ("# USGS\nday\tflow\n5s\t14n\n" + rows("{x}\t{y}"), "day,flow", "line 3"),
    "logger": (
        '"TOA5","site 4"\n"rec","temp"\n"RN","Deg C"\n"","Smp"\n' + rows(),
        "rec,temp",
        "lines 3, 4",
    ),
    "title with a comma": ("Trial 4, second run\nday,mass\n" + rows(), "day,mass", ""),
    "facts above": ("Latitude,52.1\nday,rain\n" + rows(), "day,rain", "line 1"),
    "rules": (
        "Heat\n====\n\nStep  Value\n----  -----\n" + SPACED + "-----\n",
        "Step,Value",
        "lines 5, 11",
    ),
    "markdown": ("| a | b |\n|---|--:|\n" + rows("| {x} | {y} |"), "a,b", "line 2"),
    "psql": (" a | b\n---+---\n" + rows(" {x} | {y}") + "(5 rows)\n", "a,b", "lines 2, 8"),
    "names with spaces": ("Day no  Mean value\n" + SPACED, "Day no,Mean value", ""),
    "a number among the names": ("year,2020\n" + rows(), "year,2020", ""),
    "years as names": ("2000,2010\n" + rows(), "2000,2010", ""),
    "a sentence as a comment": ("# y against x\n" + rows("{x} {y} 0"), "1,2,3", ""),
    "too few words in a comment": ("#  day  value\n" + rows("{x} {y} 0"), "1,2,3", ""),
    "a title and no names": ("Index of heat\n" + SPACED, "1,2", ""),
    "a broken first row": ("10#\n" + rows("{x};{y}"), "1,2", "line 1"),
    "total": ("x,y\n" + rows() + "Total,80\n", "x,y", "line 7"),
    "total and mean": (
        "n,x,y\n" + rows("a{x},{x},{y}") + "Sum,15,80\nMean:,3,16\n",
        "n,x,y",
        "lines 7, 8",
    ),
    "a label that is not a total": ("n,x,y\n" + rows("mean,{x},{y}"), "n,x,y", ""),
    "footnotes": ("x,y\n" + rows() + "\nSource: the office,\nAs of 5 May\n", "x,y", "lines 8, 9"),
    "joined files": (
        "x,y\nm,s\n" + rows().replace("3,", "\ufeffx,y\nm,s\n3,"),
        "x,y",
        "lines 2, 5, 6",
    ),
    "a row in a comment": ("x,y\n" + rows().replace("3,", "#9,9\n3,"), "x,y", "line 4"),
    "labels with a hash": ("id x y\n" + rows("#{x} {x} {y}"), "id,x,y", ""),
    "inches": ("x y size\n" + rows('{x} {y} 5"'), "x,y,size", ""),
    "a cell of two lines": ("x,y,n\n" + rows('{x},{y},"a, b,\nc"'), "x,y,n", ""),
    "blank lines between": ("x,y\r\r\n" + rows("{x},{y}\r\r"), "x,y", ""),
}


@pytest.mark.parametrize("case", READ)
def test_lines_that_are_not_data(lwr, case):
    text, names, lines = READ[case]
    done = lwr("fit d.csv --tau inf -q" + " -x 1 -y 2" * (names == "1,2,3"), d=text)
    assert done.table.fit.tolist() == pytest.approx(LINE)
    assert done.out.startswith(names + ",fit,")
    assert f"skipped {lines} as" in done.err if lines else done.err == ""


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ('x y n\n1 12 "a"\n2 14 "b\n3 16 c\n4 18 d\n', "", ["line 3", "quote"]),
        ('x, y, n\n1, 12, "a"\n2, 14, "b\n3, 16, c\n', "", ["line 3", "quote"]),
        ('x,y,n\n1,12,"a\n2,14,"b"\n3,16,c\n4,18,d\n', "", ["line 2", "quote"]),
        ('x,y,n\n1,12,a\n2,14,"\n3,16,"\n4,18,d\n', "", ["line 3", "quote"]),
        ('"\n1|5"|12\n2|a|14\n3|b|16\n4|c|18\n', "-x 1 -y 3", ["line 1", "quote"]),
        ('n|x|y\na|1|"\nb|2|14\nc|3|1\n6\n', "", ["line 2", "quote"]),
        ('x,y,n\n1,12,a\n2,14,b\n3,16,"c', "", ["line 4", "quote"]),
        ("<1,12\n2,14\n3,16\n", "--sep ,", ["line 1", "'<1'", "--na"]),
        ("x,y\n<1,<2\n2,14\n3,16\n", "", ["line 2", "'<1'"]),
        ("1,ND\n2,14\n3,16\n4,18\n", "", ["line 1", "'ND'", "--header"]),
        ("x,y\n1,ND\n2,14\n3,16\n", "", ["line 2", "'ND'"]),
        ("1 12\n2 14 0\n3 16 0\n4 18 0\n", "-x 1 -y 2", ["line 1", "2 cells"]),
        ("1\n2;14\n3;16\n4;18\n", "", ["line 1", "1 cell"]),
        ("1\n2,14\n3,16\n4,18\n", "", ["ambiguous"]),
        ("a,1\nb,2,14\nc,3,16\nd,4,18\n", "-x 2 -y 3", ["line 1", "2 cells"]),
        ("id,x,y\na,1,12\nb,2,14\nc,3,16\nd", "", ["line 5", "1 cell"]),
        ("run,y\na,12\nb,14\nc,16\nd,FAILED\n", "--in-order", ["line 5", "'FAILED'"]),
        ("x,y\n1,12\n2,14\na,b\n3,16\n4,18\n", "", ["line 4", "--header"]),
        ("a,b\n1,12\n2,14\n", "-y c", ["line 1 gave the names", "--header"]),
        ("12,5\n13,25\n12,75\n", "", ["'12,5' is ambiguous", "--decimal ,", "--sep ,"]),
        ("12,5\n14,5\n16,5\n", "", ["ambiguous"]),
        ("Depth, m\n12,5\n13,2\n12,7\n", "", ["ambiguous"]),
        ("Results\n1,12\n2,14\n3,16\n", "", ["ambiguous"]),
        ("x,y,c\n1,2,Zürich\n".encode() + b"2,3,caf\xe9\n", "", ["line 3", "0xE9", "--encoding"]),
    ],
)
def test_a_doubtful_line_is_an_error(lwr, text, options, words):
    lwr(f"fit d.csv --tau inf {options}", d=text).assert_refused("d.csv", *words)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b\nc,d\ne,f\n" + rows(), "--header 2 -x c -y d"),
        ("a,b\nc,d\ne,f\n" + rows(), "-x a -y b"),
        ("7,8\n" + rows(), "--header 1 -y 8"),
        ("9,9\n9,9\n# p,q\n" + rows(), "--header 3 -y q"),
        ("ND,7\n" + rows(), "--header 0 --na ND"),
        ("note\n" * 300 + "x,y\n" + rows(), "--header 301"),
        ("# note\n" * 300 + "x,y\n" + rows(), ""),
        ("note\n" * 300 + "x,y\n" + rows(), ""),
    ],
)
def test_options_settle_the_header(lwr, text, options):
    found = lwr(f"fit d.csv --tau inf {options}", d=text).table
    assert found.fit.dropna().tolist() == pytest.approx(LINE)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("wert\n12,5\n14,5\n16,5\n", ""),
        ("12,5\n14,5\n16,5\n", "--decimal ,"),
        ("Tiefe, m\n12,5\n14,5\n16,5\n", "--decimal ,"),
        ("12.5\n14.5\n16.5\n", ""),
        ("Mean value\n12.5\n14.5\n16.5\n", ""),
    ],
)
def test_one_column(lwr, text, options):
    found = lwr(f"fit d.csv --tau inf --slope {options}", d=text).table
    assert found.fit.tolist() == pytest.approx([12.5, 14.5, 16.5])
    assert found.slope.tolist() == pytest.approx([2, 2, 2])


def test_text_that_is_not_utf8_is_said_to_be_so(lwr):
    text = "x,y,c\n" + rows("{x},{y},Zürich")
    done = lwr("fit d.csv --tau inf -q", d=text.encode("cp1252"))
    assert done.table.c.tolist() == ["Zürich"] * 5
    assert "not UTF-8, and was read as Windows-1252" in done.err
    assert lwr("fit d.csv --tau inf -q --encoding cp1252").err == ""
    assert lwr("fit d.csv --tau inf -q", d=text).err == ""


@pytest.mark.parametrize(
    ("text", "line"),
    [("#DIV/0!,#DIV/0!\n" + rows(), 2), (rows().replace("3,", "#VALUE!,2\n3,"), 4)],
)
def test_a_spreadsheets_error_does_not_start_a_comment(lwr, text, line):
    lwr("fit d.csv", d="x,y\n" + text).assert_refused(f"line {line}", "--na")
