"""Does to a CSV file what a person with a spreadsheet does."""

import csv


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_rows(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def take(coppice, *words):
    file = coppice.folder / "batch.csv"
    file.unlink(missing_ok=True)
    coppice("task", "take", "--out", file, *words)
    return read_rows(file)


def submit(coppice, rows, *words, status=0, **form):
    file = save_rows(coppice.folder / "batch.csv", rows, **form)
    return coppice("task", "submit", file, *words, status=status)
