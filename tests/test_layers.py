"""Imports point down the layers of docs/developing.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

KIT = Path(__file__).parent.parent / "lsqkit"
LAYERS = [
    "__init__ __main__",
    "cli",
    "homework",
    "demos exercises",
    "showing",
    "choosing",
    "fitting",
    "models",
    "points",
    "variables",
    "solvers",
    "reading",
    "tables",
    "text common",
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MAY_REACH_UP = ("plot", "__repr__", "_repr_html_")


def imports(node, package):
    """The kit's own modules that some code imports when it runs, apart from displays."""
    if (
        getattr(node, "name", "") in MAY_REACH_UP
        or isinstance(node, ast.If)
        and ast.unparse(node.test) == "TYPE_CHECKING"
    ):
        return
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        if module.startswith("lsqkit"):
            yield from (f"{module}.{alias.name}".split(".")[1:] for alias in node.names)
    if isinstance(node, ast.Import):
        yield from (alias.name.split(".")[1:] for alias in node.names if alias.name.startswith("lsqkit."))
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package)


@pytest.mark.parametrize("path", sorted(KIT.rglob("*.py")), ids=lambda path: str(path.relative_to(KIT)))
def test_imports_point_down(path):
    parts = path.relative_to(KIT).with_suffix("").parts
    if parts[0] in DEPTHS or len(parts) == 1:
        for target in imports(ast.parse(path.read_text(encoding="utf-8")), ".".join(["lsqkit", *parts[:-1]])):
            assert DEPTHS.get(target[0], len(LAYERS)) >= DEPTHS[parts[0]], target
            textbook = parts[0] == "solvers" and len(parts) == 2
            assert not (textbook and "multistart" in target)


def test_the_reading_path_is_short():
    manual = (KIT.parent / "docs/developing.md").read_text(encoding="utf-8")
    files = re.findall(r"`(\S+\.py)`", manual.split("## Reading the kit")[1].split("\n## ")[0])
    assert 500 < sum(len((KIT / name).read_text(encoding="utf-8").splitlines()) for name in files) <= 1200
