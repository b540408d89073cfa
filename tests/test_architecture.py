import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "lwr_cli"
# Each part may import only itself and the layers after it.
LAYERS = [
    {"__main__"},
    {"sklearn"},
    {"cli", "api"},
    {"jobs"},
    {"tables", "figures", "synthetic", "options"},
    {"core"},
    {"settings"},
    {"shape_settings"},
    {"processes", "variables"},
    {"durations", "text", "parallel", "progress", "contraction"},
    {"errors", "limits", "arrays", "__init__"},
]
CORE_LAYERS = [
    {"__init__"},
    {"model"},
    {"answering"},
    {"inference", "changes"},
    {"selection"},
    {"shapes"},
    {"fitting"},
    {"engine", "inputs"},
    {"newton", "bandwidth", "robust"},
    {"lwr", "families"},
    {"kernels"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}
# It only gathers the names that users import, some of which are in api.
del MODULES["core.__init__"].body[:]
CORE = {name: tree for name, tree in MODULES.items() if name.startswith("core.")}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lwr_cli"):
            for alias in node.names:
                module = node.module.removeprefix("lwr_cli").lstrip(".")
                inner = f"{module}.{alias.name}".lstrip(".")
                candidates = (inner, f"{inner}.__init__", module, f"{module}.__init__", "__init__")
                yield next(name for name in candidates if name in MODULES)


def nodes_in_functions(tree):
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return (node for function in functions for line in function.body for node in ast.walk(line))


@pytest.mark.parametrize(("prefix", "layers"), [("", LAYERS), ("core.", CORE_LAYERS)])
def test_imports_run_one_way(prefix, layers):
    depth = {part: level for level, layer in enumerate(layers) for part in layer}
    for module, tree in MODULES.items():
        for other in imports(tree):
            if module.startswith(prefix) and other.startswith(prefix):
                here, there = (name.removeprefix(prefix).split(".")[0] for name in (module, other))
                assert here == there or depth[here] < depth[there], f"{module} imports {other}"


def test_no_modules_import_each_other():
    graph = {module: set(imports(tree)) for module, tree in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_the_engine_has_one_door():
    outside = (tree for name, tree in MODULES.items() if not name.startswith("core.engine."))
    used = {other for tree in outside for other in imports(tree)}
    assert {name for name in used if name.startswith("core.engine.")} == {"core.engine.__init__"}


def test_the_method_is_short_and_easy_to_find():
    assert len((PACKAGE / "core" / "lwr.py").read_bytes().splitlines()) < 150
    assert len(list((PACKAGE / "core").glob("*.py"))) <= 10


def test_the_core_never_prints_or_opens_a_file():
    nodes = (node for tree in CORE.values() for node in ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    assert not names & {"print", "open", "sys", "Path"}


def test_every_tuned_number_in_the_core_has_a_name():
    bare = [
        f"{module}:{node.lineno}"
        for module, tree in CORE.items()
        for node in nodes_in_functions(tree)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float)
        if node.value not in (0, 0.5, 1, 2)
    ]
    assert bare == []


def test_one_step_a_line():
    packed = [
        f"{module}:{node.lineno}"
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)
        if isinstance(node.value, ast.Tuple)
    ]
    assert packed == []
