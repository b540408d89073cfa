"""Time and peak memory of the command on each form of file: python benchmarks/reading.py [WORD...]

Words choose the forms whose names hold them. docs/performance.md gives the method.
"""

import csv
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scaling import least_run

WIDE = 200  # columns of text


def frame(rows, texts=0, letters=6):
    import numpy as np
    import pandas as pd

    chance = np.random.default_rng(0)
    x = chance.normal(size=rows)
    columns = {"x": x.round(6), "y": (np.sin(2 * x) + 0.3 * chance.normal(size=rows)).round(5)}
    for number in range(texts):
        codes = chance.integers(ord("a"), ord("z"), (rows, letters), dtype=np.uint8)
        columns[f"note{number}"] = codes.view(f"S{letters}").ravel()
    return pd.DataFrame(columns).astype(dict.fromkeys(list(columns)[2:], str))


def plain(path, rows, texts=0, letters=6):
    import pyarrow.csv

    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pyarrow.table(frame(rows, texts, letters)), path, options)


def aligned(path, rows):
    import numpy as np

    np.savetxt(path, frame(rows), "%12.6f", header=f"{'x':>12} {'y':>12}", comments="")


def quoted(path, rows):
    frame(rows, WIDE).to_csv(path, index=False, quoting=csv.QUOTE_ALL)


def saved(method, **options):
    return lambda path, rows: getattr(frame(rows), method)(path, **options)


TAU = "--tau 0.1"
FORMS = {  # rows, options, and what writes the file
    "CSV": (10**6, TAU, plain),
    "Aligned text": (10**6, TAU, aligned),
    "Decimal commas": (10**6, TAU, saved("to_csv", index=False, sep=";", decimal=",")),
    "Gzipped CSV": (10**6, TAU, saved("to_csv", index=False, compression="gzip")),
    "Parquet": (10**6, TAU, saved("to_parquet")),
    "JSON Lines": (10**6, TAU, saved("to_json", orient="records", lines=True)),
    "JSON array": (10**6, TAU, saved("to_json", orient="records")),
    "Workbook": (10**5, TAU, saved("to_excel", index=False, engine="openpyxl")),
    f"CSV, {WIDE} more columns": (10**5, TAU, lambda path, rows: plain(path, rows, WIDE)),
    f"CSV, {WIDE} more columns, quoted": (10**5, TAU, quoted),
    "CSV, 60 more bytes a row": (
        10**7,
        "--interval confidence",
        lambda path, rows: plain(path, rows, 1, 60),
    ),
    "CSV, very long": (10**8, "", plain),
}


def write(name, path):
    rows, _, writer = FORMS[name]
    writer(path, rows)


def main(words):
    print("| File | Rows | Options | Size | Seconds | Memory |\n" + "| --- " * 6 + "|")
    for name, (rows, options, _) in FORMS.items():
        if not all(word in name for word in words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data")
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                pool.submit(write, name, path).result()
            seconds, memory = least_run(["fit", path.name, *options.split()], "out.csv", folder)
            size = f"{path.stat().st_size / 1e6:,.0f} MB"
        cells = [name, f"{rows:.0e}".replace("+0", ""), options and f"`{options}`", size]
        print(f"| {' | '.join(cells)} | {seconds:.2f} | {memory:.2f} GB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
