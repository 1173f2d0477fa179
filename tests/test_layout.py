"""The package keeps the layout that docs/architecture.md describes."""

import ast
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

import interplay

ROOT = Path(interplay.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
TREES = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in MODULES.items()}


def imports():
    """Every import within the package, lazy or not, except that of a result's `plot()`."""
    for name, tree in TREES.items():
        for node in ast.walk(tree):
            if not isinstance(node, ast.ImportFrom) or node.module not in MODULES:
                continue
            if name.startswith("interplay.results") and node.module.startswith("interplay.plots"):
                continue
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield name, inner if inner in MODULES else node.module


@pytest.mark.parametrize("depth", [2, None], ids=["between folders", "between modules"])
def test_imports_have_no_cycle(depth):
    edges = {tuple(".".join(name.split(".")[:depth]) for name in edge) for edge in imports()}
    graph = nx.DiGraph((source, target) for source, target in edges if source != target)
    assert len(graph) > 10
    assert list(nx.simple_cycles(graph, length_bound=8)) == []


def test_no_two_classes_share_a_name():
    classes = (node for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in counts.items() if count > 1] == []
