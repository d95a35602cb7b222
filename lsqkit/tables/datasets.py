"""The data sets of the course."""

import csv
import re
from importlib.resources import files

from .table import Table

SECTION = r"(?s)\n## (.*?)\n\n(.*?)(?=\n\n|$)"  # a heading, and its first paragraph


def dataset(name: str) -> Table:
    """Load a data set of the course, such as "spring". Its source is in `.notes`."""
    folder = files("lsqkit.data")
    notes = dict(re.findall(SECTION, (folder / "README.md").read_text("utf-8")))
    if name not in notes:
        raise ValueError(f"There is no data set {name!r}. Choose from {', '.join(notes)}.")
    rows = csv.reader((folder / f"{name}.csv").read_text("utf-8").splitlines())
    columns = {}
    units = {}
    for header, *cells in zip(*rows):
        column, _, unit = header.removesuffix(")").partition(" (")
        columns[column] = cells if re.search("[A-Za-z]", "".join(cells)) else list(map(float, cells))
        units[column] = unit
    return Table(columns, units, notes[name].replace("`", "").replace("\n", " "))
