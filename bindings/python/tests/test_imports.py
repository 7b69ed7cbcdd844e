import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "origann"


def find_imported_modules(path):
    """Includes the imports inside functions and under TYPE_CHECKING."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path.name} has a relative import"
            if node.module == "origann":
                names |= {f"origann.{alias.name}" for alias in node.names}
            else:
                names.add(node.module)
    return {
        name.removeprefix("origann.") if name.startswith("origann._") else "__init__"
        for name in names
        if name.split(".")[0] == "origann"
    }


def test_the_import_graph_has_no_cycle():
    graph = {path.stem: find_imported_modules(path) for path in PACKAGE.glob("*.py")}
    order = list(graphlib.TopologicalSorter(graph).static_order())  # raises CycleError
    assert "_onnx" in graph["_model"]  # an import inside a function
    assert order[-1] == "__init__"
