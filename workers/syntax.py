"""What code says, in a form that comments, layout, docstrings and Python's version leave alone."""

import __future__

import ast
import copy
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def of_module(source: bytes) -> str:
    """The normal form of a whole file."""
    try:
        return _normal(_parse(source))
    except (SyntaxError, ValueError):  # It fails when imported, with the user's own traceback.
        return repr(source)


def of_function(code: CodeType) -> str:
    """The normal form of a function's parameters and body, or its bytecode if it has no source.

    Its defaults and decorators are left out: they have been evaluated, and count as values.
    """
    node = _definition(code)
    if node is None:
        return bytecode(code)
    parameters = copy.deepcopy(node.args)
    parameters.defaults = []
    parameters.kw_defaults = []
    for parameter in ast.walk(parameters):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    return type(node).__name__ + _normal(parameters) + _normal(node.body)


def text(code: CodeType) -> str:
    """A function as the user wrote it, or nothing if it has no source."""
    node = _definition(code)
    if node is None:
        return ""
    lines = linecache.getlines(code.co_filename)
    return "".join(lines[_first_line(node) - 1 : node.end_lineno])


def _definition(code: CodeType) -> Definition | None:
    """The syntax that compiles to `code`, or None if its source is missing or has been edited."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    running = bytecode(code)
    for source in _sources(code.co_filename):
        for by_statement in (False, True):
            found = _definitions(source, flags, by_statement).get(running)
            if found:
                return min(found, key=lambda node: abs(_first_line(node) - code.co_firstlineno))
    return None


def bytecode(code: Any) -> str:
    """All that decides what a code object, or one of its constants, does in this Python."""
    if isinstance(code, CodeType):
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        steps = code.co_code, code.co_exceptiontable
        return ascii((steps, counts, names)) + bytecode(code.co_consts)
    if isinstance(code, tuple):
        return f"({','.join(map(bytecode, code))})"
    if isinstance(code, frozenset):
        return f"{{{','.join(sorted(map(bytecode, code)))}}}"
    return literal(code)


def literal(value: Any) -> str:
    """A constant as text. `repr` would depend on the Unicode tables, and refuse a huge integer."""
    return hex(value) if type(value) is int else ascii(value)


def global_names(code: CodeType) -> list[str]:
    """The global variables that this code may read."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
    return sorted({step.argval for step in instructions(code) if step.opname in loads})


def all_names(code: CodeType) -> set[str]:
    """The globals and the attributes that this code mentions."""
    return {name for inner in nested(code) for name in inner.co_names}


def _normal(node: Any) -> str:
    """Like `ast.dump`, without the empty fields, of which each Python has more than the last."""
    if isinstance(node, list):
        return f"[{','.join(_normal(item) for item in node if not _is_idle(item))}]"
    if isinstance(node, ast.Constant):
        return literal(node.value)
    if isinstance(node, ast.JoinedStr):  # Some Pythons pad an f-string with empty pieces.
        pieces = [piece for piece in node.values if getattr(piece, "value", None) != ""]
        return "f" + _normal(pieces)
    if isinstance(node, ast.AST):
        fields = (f"{name}={_normal(value)}" for name, value in ast.iter_fields(node) if value)
        return f"{type(node).__name__}({','.join(fields)})"
    return ascii(node)


def _is_idle(node: Any) -> bool:
    """Whether a statement does nothing: a docstring, `...` or `pass`."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)


def _sources(filename: str) -> Iterator[str]:
    """The text that Python remembers for a file or a notebook's cell, and then the present one."""
    yield "".join(linecache.getlines(filename))
    linecache.checkcache(filename)
    yield "".join(linecache.getlines(filename))


@lru_cache(maxsize=256)
def _definitions(source: str, flags: int, by_statement: bool) -> dict[str, list[Definition]]:
    """The functions in a source, by their bytecode.

    A notebook compiles each statement apart, which gives other bytecode than a file has.
    """
    try:
        tree = _parse(source)
        pieces = [ast.Module([one], []) for one in tree.body] if by_statement else [tree]
        compiled = [compile_quietly(piece, flags) for piece in pieces]
    except (SyntaxError, ValueError):
        return {}
    nodes: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            name = getattr(node, "name", "<lambda>")
            nodes.setdefault((name, _first_line(node)), []).append(node)
    found: dict[str, list[Definition]] = {}
    for piece in compiled:
        for code in nested(piece):
            candidates = nodes.get((code.co_name, code.co_firstlineno), [])
            if len(candidates) > 1:  # Lambdas that share a line: take the innermost that fits.
                candidates = [node for node in candidates if _holds(node, code)][-1:]
            found.setdefault(bytecode(code), []).extend(candidates)
    return found


def _holds(node: Any, code: CodeType) -> bool:
    """Whether some instruction of `code` comes from the body of this lambda."""
    start = node.body.lineno, node.body.col_offset
    end = node.body.end_lineno, node.body.end_col_offset
    return any(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if column is not None
    )


def _first_line(node: Definition) -> int:
    """The line on which a definition starts, counting its decorators."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def _parse(source: str | bytes) -> ast.Module:
    tree: ast.Module = compile_quietly(source, ast.PyCF_ONLY_AST)
    return tree


def compile_quietly(source: str | bytes | ast.Module, flags: int = 0) -> Any:
    """Compile without repeating the warnings that the user saw when the code was imported."""
    with warnings.catch_warnings(action="ignore"):
        flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return compile(source, "<source>", "exec", flags, dont_inherit=True)


def nested(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of every function, class and comprehension within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of this code and of all that is nested in it."""
    for inner in nested(code):
        yield from (step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG")
