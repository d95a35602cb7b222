"""The data sets of the course."""

import csv
from importlib.resources import files

from .table import Table


def dataset(name: str) -> Table:
    """Load a data set of the course, such as "spring". Its source is in `.notes`."""
    folder = files("lsqkit.data")
    sections = folder.joinpath("README.md").read_text("utf-8").split("\n## ")[1:]
    notes = dict(section.split("\n\n")[:2] for section in sections)  # each heading, and its first paragraph
    if name not in notes:
        raise ValueError(f"There is no data set {name!r}. Choose from {', '.join(notes)}.")
    rows = csv.reader(folder.joinpath(f"{name}.csv").read_text("utf-8").splitlines())
    columns = {}
    units = {}
    for header, *cells in zip(*rows):
        column, _, unit = header.removesuffix(")").partition(" (")
        columns[column] = cells if any(map(str.isalpha, "".join(cells))) else list(map(float, cells))
        units[column] = unit
    return Table(columns, units, " ".join(notes[name].replace("`", "").split()))
