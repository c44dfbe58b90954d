"""Each package imports only from those that come before it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import picasso

PACKAGE = Path(picasso.__file__).parent
ORDER = """
    numerics audio features hmm networks world client scoring decision engine formats store guard
    verifier service corpus evaluation batch training experiment cli
"""
RANKS = {name: rank for rank, name in enumerate(ORDER.split(), 1)}
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path not in (PACKAGE / "__init__.py", PACKAGE / "__main__.py")
}


def imports(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in names}
    return found & FILES.keys()


def rank(module):
    """Modules beside the packages, such as `errors`, come first."""
    top = module.split(".")[1]
    return RANKS[top] if (PACKAGE / top).is_dir() else 0


def test_imports_point_one_way():
    assert [(module, used) for module in FILES for used in imports(module) if rank(used) > rank(module)] == []


def test_there_are_no_import_cycles():
    assert len(list(TopologicalSorter({module: imports(module) for module in FILES}).static_order())) > 100
