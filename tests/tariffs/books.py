"""Generated books of policies and loans, and a lookup that is written from the manual alone."""

import csv
import re

import numpy as np
import pandas as pd

POISSON = {"model.family": "poisson", "data.exposure": "years", "auction.confirm": False}
REGIONS = ["007", "=SUM(A1)", "a|b", "(other)", "Zürich", "north", "south", "west"]


def policies(rows=12_000, seed=0, young=2.0):
    """Drivers under 25 and three regions claim more, as do young drivers of new cars, and gaps."""
    rng = np.random.default_rng(seed)
    book = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows).astype(float),
            "car": rng.integers(0, 12, rows),
            "region": rng.choice(REGIONS, rows),
            "noise": rng.normal(size=rows).round(2),
            "years": rng.uniform(0.2, 1, rows).round(2),
        }
    )
    book.loc[rng.random(rows) < 0.05, "age"] = np.nan
    rate = 0.5 * np.where(book.age < 25, young, 1) * np.where(book.age.isna(), 1.6, 1)
    rate *= np.where(book.region.isin(REGIONS[:3]), 1.5, 1) * np.where(book.car < 3, 1.3, 1)
    rate *= np.where((book.age < 25) & (book.car < 3), 2.5, 1)
    return book.assign(claims=rng.poisson(rate * book.years))


def loans(rows=4_000, seed=0):
    rng = np.random.default_rng(seed)
    book = pd.DataFrame(
        {"debt": rng.normal(size=rows).round(2), "home": rng.choice(["own", "rent", "none"], rows)}
    )
    odds = np.exp(-1.5 + book.debt + (book.home == "none"))
    return book.assign(default=(rng.random(rows) < odds / (1 + odds)) * 1)


def cells_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def save(cells, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, cells[0])
        writer.writeheader()
        writer.writerows(cells)
    return path


def looked_up(cells, row):
    """The base, and the value of the one cell of each table that the row is in."""
    values = []
    for name in dict.fromkeys(cell["table"] for cell in cells):
        table = [cell for cell in cells if cell["table"] == name]
        (found,) = (cell for cell in table if all(_holds(table, cell, row, s) for s in ("", "_2")))
        values.append(float(found["value"]))
    return values


def _items(text):
    return [item.strip() for item in re.findall(r"(?:\\.|[^|])+", text.removeprefix("'"))]


def _levels(text):
    written = (item for item in _items(text) if item not in ("(other)", "(missing)"))
    return [re.sub(r"\\(.)", r"\1", item) for item in written]


def _holds(table, cell, row, side):
    if not cell[f"column{side}"]:
        return True
    value, text = row[cell[f"column{side}"]], cell[f"levels{side}"]
    if pd.isna(value):
        return "(missing)" in _items(text)
    if isinstance(value, str):
        listed = any(value in _levels(other[f"levels{side}"]) for other in table)
        return value in _levels(text) if listed else "(other)" in _items(text)
    low, high = float(cell[f"from{side}"] or "-inf"), float(cell[f"below{side}"] or "inf")
    return bool(not text or cell[f"from{side}"] or cell[f"below{side}"]) and low <= value < high
