"""Translates annotated Python modules into one Cython source.

Function bodies are copied unchanged; only declarations are generated. One translation unit lets
the C compiler inline across modules, and builds in a fraction of the time of many extensions.

| Python                                      | Cython                                     |
|---------------------------------------------|--------------------------------------------|
| `float`, `int`, `bool`, `complex`           | `double`, `long`, `bint`, `double complex` |
| `Vector` argument                           | `double*`                                  |
| `self.x = [0.0] * N`                        | `double x[N]`                              |
| class                                       | extension type                             |
| frozen dataclass                            | extension type that copies an instance     |
| numeric module constant                     | literal                                    |
| `from math import ...`                      | libm                                       |

An attribute takes the type of its annotation, or else of the literal, argument or constructor
call that is first assigned to it. A local variable that depends on itself through another needs an
annotation, or Cython makes it a Python object (`cython -a` shows those). Top-level names must be
unique across the modules.
"""

import ast
import math
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

C_TYPES = {
    "float": "double",
    "int": "long",
    "bool": "bint",
    "complex": "double complex",
    "None": "void",
    "Vector": "double*",
}
HEADER = """\
# cython: language_level=3, infer_types=True, cdivision=True, auto_pickle=False
# cython: boundscheck=False, wraparound=False, annotation_typing=False, binding=False
# cython: emit_code_comments=False
cimport cython
from copy import deepcopy
cdef object copy_object(value, memo):
    return deepcopy(value, memo)
"""


class Translator(ast.NodeTransformer):
    def __init__(self, sources: dict[str, Path], exported_names: Collection[str]) -> None:
        """`sources` maps module names to files, with each module after those that it imports.

        Python can use the public attributes and methods of the classes in `exported_names`.
        """
        self._exported_names = exported_names
        self._module_names = set(sources)
        self._statements = [
            statement
            for path in sources.values()
            for statement in ast.parse(path.read_bytes()).body
        ]
        definitions = [s for s in self._statements if isinstance(s, ast.ClassDef | ast.FunctionDef)]
        self._classes = {s.name: s for s in definitions if isinstance(s, ast.ClassDef)}
        self._names = {s.name for s in definitions}
        if len(self._names) < len(definitions):
            raise SyntaxError("two compiled modules define the same top-level name")
        self._constants: dict[str, Any] = {
            name: getattr(math, name) for name in ("inf", "nan", "pi", "tau")
        }
        self._imported_names: set[str] = set()
        self._enum_members: dict[str, str] = {}

    def translate(self) -> str:
        blocks = [block for s in self._statements for block in self._translate_statement(s)]
        members = [f"cdef object {name} = {value}" for name, value in self._enum_members.items()]
        return "\n".join([HEADER, "from libc.math cimport INFINITY, NAN", *blocks, *members, ""])

    def visit_Name(self, node: ast.Name) -> ast.AST:
        value = self._constants.get(node.id)
        if not isinstance(value, int | float):
            return node
        if not math.isfinite(value):
            return ast.Name("NAN" if math.isnan(value) else "INFINITY")
        return ast.Constant(value) if value >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-value))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """Enum members become C globals, which saves two dictionary look-ups on each use."""
        owner = getattr(node.value, "id", None)
        if owner in self._imported_names and node.attr.isupper():
            self._enum_members[f"{owner}_{node.attr}"] = ast.unparse(node)
            return ast.Name(f"{owner}_{node.attr}")
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Cython 0.29 fails to infer the type of `min(a.b, c)`, but not that of `min(+a.b, c)`."""
        self.generic_visit(node)
        if getattr(node.func, "id", None) in ("min", "max"):
            node.args = [
                ast.UnaryOp(ast.UAdd(), each) if isinstance(each, ast.Attribute) else each
                for each in node.args
            ]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(ast.Assign([node.target], node.value, lineno=node.lineno))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        is_array = _get_array_length(node.value) is not None
        return ast.Pass() if is_array else self.generic_visit(node)  # C arrays start zeroed

    def _translate_statement(self, node: ast.stmt) -> Iterator[str]:
        if isinstance(node, ast.ImportFrom) and node.module == "math":
            names = [alias.name for alias in node.names if alias.name not in self._constants]
            yield from (f"from libc.math cimport {name}" for name in names)
        elif isinstance(node, ast.ImportFrom | ast.Import):
            if getattr(node, "module", None) not in self._module_names:
                self._imported_names.update(alias.name for alias in node.names)
                yield ast.unparse(node)
        elif isinstance(node, ast.Assign):
            yield from self._translate_constants(node)
        elif isinstance(node, ast.FunctionDef):
            yield self._translate_function(node)
        elif isinstance(node, ast.ClassDef):
            yield self._translate_class(node)

    def _translate_constants(self, node: ast.Assign) -> Iterator[str]:
        values: dict[str, Any] = {}
        exec(ast.unparse(node), {"log": math.log, **self._constants}, values)
        if duplicates := values.keys() & (self._constants.keys() | self._names):
            raise SyntaxError(f"two compiled modules define {', '.join(duplicates)}")
        self._constants.update(values)
        for name, value in values.items():
            if isinstance(value, tuple):
                items = ", ".join(map(repr, value)).replace("inf", "INFINITY")
                yield f"cdef double {name}[{len(value)}]\n{name}[:] = [{items}]"

    def _translate_class(self, node: ast.ClassDef) -> str:
        base = self._classes[ast.unparse(node.bases[0])] if node.bases else None
        inherited = self._find_attributes(base) if base else {}
        attributes = self._find_attributes(node)
        is_exported = node.name in self._exported_names
        body = [
            f"cdef {'public ' if is_exported and name[0] != '_' else ''}{kind} {name}"
            for name, kind in attributes.items()
            if name not in inherited
        ]
        if node.decorator_list:
            body.append(_create_copy_constructor(node))
        body.append(_create_deep_copy(node.name, attributes))
        for method in (s for s in node.body if isinstance(s, ast.FunctionDef)):
            body.append(self._translate_function(method, is_exported))
        is_base = any(node.name in map(ast.unparse, c.bases) for c in self._classes.values())
        heading = "" if is_base else "@cython.final\n"
        heading += f"cdef class {node.name}({base.name if base else 'object'}):\n"
        return heading + textwrap.indent("\n".join(body), "    ")

    def _find_attributes(self, node: ast.ClassDef) -> dict[str, str]:
        """Return the C type of each attribute, inherited ones included."""
        types = (
            self._find_attributes(self._classes[ast.unparse(node.bases[0])]) if node.bases else {}
        )
        for field in (s for s in node.body if isinstance(s, ast.AnnAssign)):
            types[ast.unparse(field.target)] = self._get_type(field.annotation)
        for method in (s for s in node.body if isinstance(s, ast.FunctionDef)):
            arguments = {each.arg: each.annotation for each in method.args.args}
            for statement in ast.walk(method):
                targets = getattr(statement, "targets", [getattr(statement, "target", None)])
                for target in targets:
                    is_own = (
                        isinstance(target, ast.Attribute) and ast.unparse(target.value) == "self"
                    )
                    if is_own and target.attr not in types:
                        types[target.attr] = self._infer_type(statement, arguments)
        return types

    def _infer_type(self, statement: Any, arguments: dict[str, Any]) -> str:
        value = statement.value
        if isinstance(statement, ast.AnnAssign):
            return self._get_type(statement.annotation)
        if (length := _get_array_length(value)) is not None:
            return f"double[{eval(ast.unparse(length), dict(self._constants))}]"
        if isinstance(value, ast.Name) and value.id in arguments:
            return self._get_type(arguments[value.id])
        if isinstance(value, ast.Call) and ast.unparse(value.func) in self._classes:
            return ast.unparse(value.func)
        literal = self._constants.get(getattr(value, "id", ""), getattr(value, "value", None))
        if isinstance(literal, int | float | complex):
            return C_TYPES[type(literal).__name__]
        raise SyntaxError(f"this attribute needs a type annotation: {ast.unparse(statement)}")

    def _translate_function(self, node: ast.FunctionDef, is_exported: bool = False) -> str:
        types = {each.arg: self._get_type(each.annotation) for each in node.args.args}
        signature = ", ".join(f"{types[a]} {a}".removeprefix("object ") for a in types)
        result = self._get_type(node.returns)
        if node.name.startswith("__"):
            heading = f"def {node.name}({signature}):"
        else:
            is_internal = node.name.startswith("_") or "double*" in types.values()
            is_internal = is_internal or not is_exported
            check = {"void": " except *", "double complex": " except *"}.get(result, " except? -1")
            check = check if result in C_TYPES.values() else ""
            heading = f"{'cdef' if is_internal else 'cpdef'} {result} {node.name}({signature})"
            heading += f"{check}:"
        local_types = self._find_local_types(node)
        body = [f"cdef {kind} {name}" for name, kind in local_types.items() if name not in types]
        body += [ast.unparse(self.visit(statement)) for statement in node.body]
        return heading + "\n" + textwrap.indent("\n".join(body), "    ")

    def _find_local_types(self, node: ast.FunctionDef) -> dict[str, str]:
        """Return the C types that Cython does not infer: it boxes the result of a comparison."""
        types = {}
        for each in ast.walk(node):
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name):
                types[each.target.id] = self._get_type(each.annotation)
            elif isinstance(each, ast.Assign) and _is_condition(each.value):
                types.update({t.id: "bint" for t in each.targets if isinstance(t, ast.Name)})
        return types

    def _get_type(self, annotation: ast.expr | None) -> str:
        name = ast.unparse(annotation).strip("'") if annotation else ""
        return name if name in self._classes else C_TYPES.get(name, "object")


def _is_condition(value: ast.expr) -> bool:
    if isinstance(value, ast.BoolOp):
        return any(map(_is_condition, value.values))
    return isinstance(value, ast.Compare) or isinstance(getattr(value, "op", None), ast.Not)


def _get_array_length(value: ast.expr) -> ast.expr | None:
    """Return N of `[0.0] * N`."""
    if isinstance(value, ast.BinOp) and ast.unparse(value.left) == "[0.0]":
        return value.right
    return None


def _create_copy_constructor(node: ast.ClassDef) -> str:
    lines = ["def __init__(self, source):"]
    for field in (s for s in node.body if isinstance(s, ast.AnnAssign)):
        name, kind = ast.unparse(field.target), ast.unparse(field.annotation)
        lines.append(f"self.{name} = {'' if kind == 'float' else kind}(source.{name})")
    return "\n    ".join(lines)


def _create_deep_copy(class_name: str, attributes: dict[str, str]) -> str:
    """Return `__deepcopy__`. Cython's own pickling support would double the build time."""
    lines = ["def __deepcopy__(self, memo):"]
    lines.append(f"cdef {class_name} copy = {class_name}.__new__({class_name})")
    lines.append("memo[id(self)] = copy")
    for name, kind in attributes.items():
        is_value = kind.split("[")[0] in C_TYPES.values()
        value = f"self.{name}" if is_value else f"copy_object(self.{name}, memo)"
        lines.append(f"copy.{name} = {value}")
    return "\n    ".join([*lines, "return copy"])
