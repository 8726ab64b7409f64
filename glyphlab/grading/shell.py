"""IPython as the grader runs it: a statement at a time, and without its outside world."""

import ast
import copy
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, Protocol

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.utils.text import SList

# These start another program, wait for a person, or only measure.
PASSED_OVER = re.compile(
    r"pip|conda|(micro)?mamba|uv|script|(ba)?sh|cmd|python\d?|pypy|perl|ruby|debug|pdb|edit|timeit"
)


class Listener(Protocol):
    def before(self, statement: ast.stmt) -> bool:
        """Whether to run it."""

    def after(self, statement: ast.stmt, error: BaseException | None) -> None: ...

    def passed_over(self, what: str, body: str = "") -> None: ...


class Shell(InteractiveShell):
    listener: Listener

    async def run_ast_nodes(  # type: ignore[override]
        self, nodelist: list[ast.stmt], cell_name: str, interactivity: str, compiler: Any, result: Any
    ) -> bool:
        """A statement that fails does not end its cell."""
        for statement in _one_import_each(nodelist):
            if self.listener.before(statement):
                outcome = ExecutionResult(None)
                await super().run_ast_nodes([self._undrawn(statement)], cell_name, "none", compiler, outcome)
                self.listener.after(statement, outcome.error_before_exec or outcome.error_in_exec)
        return False

    def _undrawn(self, statement: ast.stmt) -> ast.stmt:
        """Nobody sees a chapter's picture that stands alone on its line, so only its arguments are worked out."""
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)) as function, arguments, keywords)):
                module = self.user_ns.get(name)
                if type(module) is ModuleType and module.__package__ == "glyphlab.viz.chapters":
                    parts = ast.Tuple([function, *arguments, *(keyword.value for keyword in keywords)], ast.Load())
                    return ast.copy_location(ast.Expr(ast.copy_location(parts, statement)), statement)
        return statement

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        # In a real kernel every cell has a running loop, which a new task needs.
        return "create_task" in raw_cell or super().should_run_async(raw_cell, **options)

    def system(self, *_: Any, **__: Any) -> None:
        self.listener.passed_over("a shell command")

    def getoutput(self, *_: Any, **__: Any) -> SList:
        self.system()
        return SList()

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if PASSED_OVER.fullmatch(magic_name):
            return self.listener.passed_over(f"%{magic_name}")
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if PASSED_OVER.fullmatch(magic_name):
            return self.listener.passed_over(f"%%{magic_name}", cell)
        if magic_name in ("time", "prun"):
            return self.run_cell(cell).raise_error()
        return super().run_cell_magic(magic_name, line, cell)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "agg"

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass

    showsyntaxerror = showindentationerror = enable_gui = showtraceback


def _one_import_each(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """`import seaborn, numpy` still imports NumPy."""
    for statement in statements:
        if isinstance(statement, ast.Import):
            for name in statement.names:
                single = copy.copy(statement)
                single.names = [name]
                yield single
        else:
            yield statement
