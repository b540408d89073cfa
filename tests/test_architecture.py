import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "lwr_cli"
# Each may import only itself and the layers after it.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"jobs"},
    {"tables", "figures", "synthetic", "options"},
    {"core"},
    {"settings", "text", "arrays", "parallel", "progress"},
    {"errors", "limits", "__init__"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lwr_cli"):
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from {name.removeprefix("lwr_cli.") for name in names} & MODULES.keys()


def test_imports_run_one_way():
    depth = {part: level for level, layer in enumerate(LAYERS) for part in layer}
    for module, tree in MODULES.items():
        for other in imports(tree):
            here, there = module.split(".")[0], other.split(".")[0]
            assert here == there or depth[here] < depth[there], f"{module} imports {other}"


def test_no_modules_import_each_other():
    graph = {module: set(imports(tree)) for module, tree in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_the_core_never_prints_or_opens_a_file():
    core = (tree for module, tree in MODULES.items() if module.startswith("core."))
    names = {node.id for tree in core for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert not names & {"print", "open", "sys", "Path"}
