import numpy as np
import pytest


def test_the_curve_lies_where_the_ticks_say(lwr):
    rows = {"depth": np.arange(11), "heat": 10 - np.arange(11)}
    lines = lwr("plot d.csv --tau inf --xlim 0,10 --ylim 0,10 -o -", d=rows).out.splitlines()
    rule = next(line for line in lines if "└" in line)
    column = [place for place, mark in enumerate(rule) if mark == "┬"][2]
    assert lines[lines.index(rule) + 1][column] == "4"
    assert next(line for line in lines if line.lstrip().startswith("6 ┤"))[column] == "*"
    assert {"heat", "depth"} <= {line.strip() for line in lines}


@pytest.mark.parametrize(
    ("line", "columns"),
    [
        ("plot @growth.csv --by soil -o -", 50),
        ("plot @co2.csv --season 1y --tau 2y -o -", 120),
        ("plot @classes.csv --tau inf -o -", 80),
        ("sweep @nile.csv --taus 3,9 -o s.csv --plot -", 80),
        ("check @history.csv -o c.csv --plot -", 80),
    ],
)
def test_it_fills_the_width_and_a_pipe_gets_no_colour(lwr, monkeypatch, line, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    done = lwr(line)
    assert max(map(len, done.out.splitlines())) == columns
    assert "\x1b" not in done.out
    assert "Saved" not in done.err


def test_names_cannot_steer_the_terminal(lwr):
    done = lwr("plot d.csv -o - --title '\x1b[2J[red]'", d="\x1b[1ma,b\n1,2\n2,3\n3,5\n")
    assert "[red]" in done.out
    assert "\x1b" not in done.out
