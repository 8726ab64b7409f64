import ast
import sys

import pytest

from .commands import python
from .course import ROOT

CORE = ["masks", "tally", "counts", "aggregate", "metrics", "bootstrap", "shape", "objects"]


@pytest.mark.parametrize("name", CORE)
def test_the_core_imports_only_numpy_scipy_and_what_comes_before_it(name):
    for node in ast.walk(ast.parse((ROOT / "glyphlab" / f"{name}.py").read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [getattr(node, "module", None) or alias.name for alias in node.names]
            outside = {"numpy", "scipy", *sys.stdlib_module_names}
            allowed = CORE[: CORE.index(name)] if getattr(node, "level", 0) else outside
            assert all(module.partition(".")[0] in allowed for module in modules), ast.unparse(node)


def loaded_by(statement):
    code = f"import sys, numpy.typing; before = set(sys.modules); {statement}; print(*set(sys.modules) - before)"
    names = python(code).split()
    return {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names}


def test_importing_the_package_loads_numpy_and_the_core_alone():
    assert loaded_by("import glyphlab") == {"glyphlab", *(f"glyphlab.{name}" for name in CORE)}


def test_a_students_check_loads_no_grading_code_and_no_further_library():
    loaded = loaded_by("import glyphlab; glyphlab.check('iou', ...)")
    assert not any("grading" in name for name in loaded)
    assert loaded.isdisjoint({"scipy", "PIL", "matplotlib", "sklearn", "nbformat", "ipywidgets"})
