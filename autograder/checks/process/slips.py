"""Slips that raise no error, found by reading the student's functions.

Right code can look like any of these, so one is offered only as a possible cause, and only beside
a failed check that ran that function.
"""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator
from inspect import isfunction

from autograder.checks.calls.protocol import Namespace

from . import own_code
from .own_code import near, nodes, own_nodes

_CHANGING = {"append", "add", "extend", "insert", "update", "pop", "remove", "setdefault", "clear"}
_MAKING = {"lower", "upper", "strip", "replace", "split", "join", "sorted", "reversed", "deepcopy"}
_MAKING |= {"max", "min", "sum", "len", "abs", "any", "all"}
_MUTABLE = (list, dict, set)


def _unindexed(node: ast.expr) -> ast.expr:
    return _unindexed(node.value) if isinstance(node, ast.Subscript) else node


def _last_name(node: ast.expr) -> str:
    """`tiles`, of `self.tiles[x][y]`."""
    node = _unindexed(node)
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _changed_in(function: ast.AST) -> list[ast.expr]:
    """`self.tiles`, if there is `self.tiles[x][y] = tile` or `self.tiles.append(tile)`."""
    stores = (n for n in nodes(function, ast.Subscript) if not isinstance(n.ctx, ast.Load))
    calls = (n.value for n in nodes(function, ast.Attribute) if n.attr in _CHANGING)
    added = (n.target for n in nodes(function, ast.AugAssign))
    return list(map(_unindexed, [*stores, *calls, *added]))


def _only_works_out(function: ast.FunctionDef) -> bool:
    """Whether it gives a value of its own making, and does nothing to what it was given."""
    made = {n.id for n in nodes(function, ast.Name) if isinstance(n.ctx, ast.Store)}
    fields = (n for n in nodes(function, ast.Attribute) if not isinstance(n.ctx, ast.Load))
    calls = (s.value for s in nodes(function, ast.Expr) if isinstance(s.value, ast.Call))
    touched = [ast.unparse(n) for n in [*_changed_in(function), *fields, *calls]]
    returned = {n.id for r in own_nodes(function, ast.Return) for n in nodes(r, ast.Name)}
    validates = nodes(function, ast.Raise) + nodes(function, ast.Assert) and not returned & made
    own = all(re.split(r"\W", text)[0] in made for text in touched)
    return own and own_code.gives_a_value(function) and not validates


def _is_never_true(function: ast.FunctionDef) -> bool:
    returned = {ast.unparse(node) for node in own_nodes(function, ast.Return)}
    return returned == {"return False"} and own_code.may_reach_its_end(function.body)


def _indexings(function: ast.AST) -> list[ast.Subscript]:
    return [n for n in nodes(function, ast.Subscript) if isinstance(n.value, ast.Subscript)]


def _axes(node: ast.Subscript) -> tuple[str, str] | None:
    """("field", "yx"), of `self.field[new_y][self.player_x]`."""
    assert isinstance(node.value, ast.Subscript)
    indexes = ast.unparse(node.value.slice), ast.unparse(node.slice)
    letters = ["".join(set(re.findall(r"(?:\b|_)[nd]?([xy])\d?\b", text))) for text in indexes]
    return (_last_name(node), "".join(letters)) if sorted(letters) == ["x", "y"] else None


class Reader:
    def __init__(self, namespace: Namespace, functions: list[ast.FunctionDef]) -> None:
        self._namespace = namespace
        self._functions = {f.name: f for outer in functions for f in nodes(outer, ast.FunctionDef)}
        attributes = [node for function in functions for node in nodes(function, ast.Attribute)]
        self._read = {node.attr for node in attributes if isinstance(node.ctx, ast.Load)}
        self._set = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
        self._axes = Counter(filter(None, (_axes(n) for f in functions for n in _indexings(f))))
        self._changed = {_last_name(node) for f in functions for node in _changed_in(f)}

    def slips(self, function: ast.FunctionDef) -> Iterator[str]:
        finders = (
            self._hidden_names,
            self._not_called,
            self._swapped_indexes,
            self._no_result,
            self._lost_values,
            self._idle_lines,
            self._shared,
            self._one_round,
            self._not_raised,
            self._unused,
        )
        for finder in finders:
            for node, words in finder(function):
                *_, inside = (
                    f for f in nodes(function, ast.FunctionDef) if node in nodes(f, ast.AST)
                )
                yield f"This may be why: line {node.lineno}, in {inside.name}, {words}"

    def returns_of_none(self, function: ast.FunctionDef) -> Iterator[str]:
        """Harmless, unless a check wanted a value."""
        for node in own_nodes(function, ast.Return):
            called = _last_name(node.value.func) if isinstance(node.value, ast.Call) else ""
            place = f"The return on line {node.lineno} of {function.name}"
            if not node.value:
                yield f"{place} has no value after it."
            elif called in self._functions and not own_code.gives_a_value(self._functions[called]):
                yield f"{place} passes on the result of {called}, which has no return."

    def _hidden_names(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        classes = own_code.own_classes(self._namespace)
        methods = {n for kind in classes for n, it in vars(kind).items() if isfunction(it)}
        for field in nodes(function, ast.Attribute):
            if isinstance(field.ctx, ast.Store) and field.attr in methods:
                words = f"sets {ast.unparse(field)}, which hides the method {field.attr}."
                yield field, f"{words} Give it another name."
        parameters = {parameter.arg for parameter in function.args.args}
        for statement in function.body:
            parameters -= {n.id for n in nodes(statement, ast.Name) if isinstance(n.ctx, ast.Load)}
            match statement:
                case ast.Assign([ast.Name(name) as target]) if name in parameters:
                    words = f"replaces the parameter {name} before it has been used."
                    is_a_method = function.args.args[0].arg == "self"
                    yield target, f"{words} Did you mean self.{name}?" if is_a_method else words

    def _not_called(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        variables = {n.id for n in nodes(function, ast.Name) if isinstance(n.ctx, ast.Store)}
        variables |= {parameter.arg for parameter in nodes(function, ast.arg)} | self._set
        choices = ast.If | ast.IfExp | ast.While
        tests = [node.test for node in nodes(function, ast.AST) if isinstance(node, choices)]
        tests += [value for node in nodes(function, ast.BoolOp) for value in node.values]
        tests += [node.operand for node in nodes(function, ast.UnaryOp)]
        for test in tests:
            name = _last_name(test) if isinstance(test, ast.Name | ast.Attribute) else ""
            helper = self._functions.get(name)
            if helper and name not in variables and "property" not in ast.unparse(helper):
                yield test, f"tests the function {name} itself, which is always true. Call it."

    def _swapped_indexes(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        for node in _indexings(function):
            axes = _axes(node)
            if axes and axes[1] == "yx" and self._axes[axes[0], "xy"]:
                yield node, f"indexes {axes[0]} as [y][x], and your other code has it as [x][y]."

    def _no_result(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        unused = {s.value for s in nodes(function, ast.AST) if isinstance(s, ast.Expr | ast.Return)}
        for call in nodes(function, ast.Call):
            helper = self._functions.get(_last_name(call.func))
            if helper and call not in unused and not own_code.gives_a_value(helper):
                printing = " print only shows a value." * own_code.prints(helper)
                yield call, f"uses the result of {helper.name}, which has no return.{printing}"
            elif helper and call not in unused and _is_never_true(helper):
                yield call, f"asks {helper.name}, which is never True. Is a return True missing?"
        for key in (k.value for k in nodes(function, ast.keyword) if k.arg == "key"):
            helper = self._functions.get(_last_name(key))
            if helper and not own_code.gives_a_value(helper):
                yield key, f"uses the result of {helper.name}, which has no return."

    def _lost_values(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        names, loops = nodes(function, ast.Name), own_code.loops(function)
        read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        for assignment in [*nodes(function, ast.Assign), *nodes(function, ast.AugAssign)]:
            stored = [n for n in nodes(assignment, ast.Name) if isinstance(n.ctx, ast.Store)]
            targets = nodes(getattr(assignment, "targets", [assignment])[0], ast.Name)
            for node in (node for node in stored if node in targets):
                around = (loop.lineno - 1 for loop in loops if node in nodes(loop, ast.AST))
                after = min(around, default=node.lineno)  # a loop comes round to its earlier lines
                later = (n for n in names if isinstance(n.ctx, ast.Load) and n.lineno > after)
                lost = node.id not in {n.id for n in later} and "self" in read
                if lost and node.id in self._set:
                    yield node, f"sets a local variable {node.id}. Did you mean self.{node.id}?"
                elif node.id not in read and (other := near(node.id, read)):
                    yield node, f"sets {node.id}, which nothing uses. Did you mean {other}?"
        for field in nodes(function, ast.Attribute) if function.name != "__init__" else ():
            unread = isinstance(field.ctx, ast.Store) and field.attr not in self._read
            if unread and (other := near(field.attr, self._set)):
                yield field, f"sets {field.attr}, which nothing uses. Did you mean {other}?"

    def _idle_lines(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        tried = {node for attempt in nodes(function, ast.Try) for node in nodes(attempt, ast.AST)}
        last = [getattr(f.body[-1], "value", None) for f in nodes(function, ast.FunctionDef)]
        for value in (statement.value for statement in nodes(function, ast.Expr)):
            text = ast.unparse(value)[:60]
            if isinstance(value, ast.Compare):
                yield value, f"only compares: {text}. To assign, write one = sign."
            elif isinstance(value, ast.Attribute | ast.Subscript) and value not in tried:
                yield (
                    value,
                    f"names {text}, but does nothing with it. To call it, add brackets: ().",
                )
            elif isinstance(value, ast.BinOp) or self._only_gives_a_result(value):
                cure = "Did you forget return?" if value in last else "Assign it to a name."
                yield value, f"works out {text}, but the result is thrown away. {cure}"

    def _only_gives_a_result(self, call: ast.expr) -> bool:
        name = _last_name(call.func) if isinstance(call, ast.Call) else ""
        if "inplace=True" in ast.unparse(call):
            return False
        if own := self._functions.get(name):
            return _only_works_out(own)
        kinds = (it for it in self._namespace.values() if isinstance(it, type))
        return name in _MAKING or any(issubclass(k, tuple) and name in vars(k) for k in kinds)

    def _shared(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        for node in nodes(function, ast.BinOp):
            rows = node.left.elts if isinstance(node.left, ast.List) else []
            if any(isinstance(getattr(row, "left", row), ast.List) for row in rows):
                yield node, "repeats one inner list, which all the rows then share."
        classes = own_code.own_classes(self._namespace)
        for field in nodes(function, ast.Attribute):
            for kind in classes if field.attr in self._changed - self._set else ():
                if type(vars(kind).get(field.attr)) in _MUTABLE:
                    yield field, (
                        f"uses {field.attr}, which was made on the class, so every {kind.__name__} "
                        f"shares that one. Make it in __init__, as self.{field.attr}."
                    )  # fmt: skip
        shared = self._made_once(function)
        kept = {
            _last_name(a.value) for a in nodes(function, ast.Assign)
            if isinstance(a.value, ast.Name) and _last_name(a.targets[0]) in self._changed
        }  # fmt: skip
        changed = {node.id for node in _changed_in(function) if isinstance(node, ast.Name)}
        changed -= {name for name, it in self._namespace.items() if type(it) is dict}  # a cache
        for name in nodes(function, ast.Name):
            if name.id in shared and name.id in kept | changed:
                yield (
                    name,
                    f"uses {name.id}, {shared[name.id]}, so all calls share what is put in it.",
                )

    def _made_once(self, function: ast.FunctionDef) -> dict[str, str]:
        local = {n.id for n in nodes(function, ast.Name) if isinstance(n.ctx, ast.Store)}
        local |= {parameter.arg for parameter in nodes(function, ast.arg)}
        outside = (name for name, it in self._namespace.items() if type(it) in _MUTABLE)
        found = {
            name: "which is made outside the function" for name in outside if name not in local
        }
        for parameter, default in zip(
            function.args.args[::-1], function.args.defaults[::-1], strict=False
        ):
            if isinstance(default, ast.List | ast.Dict | ast.ListComp | ast.Call):
                found[parameter.arg] = "whose default value is made only once"
        return found

    def _one_round(self, function: ast.FunctionDef) -> Iterator[tuple[ast.stmt, str]]:
        for loop in own_code.loops(function):
            returns = list(own_nodes(loop, ast.Return))
            ends = not own_code.may_reach_its_end(loop.body) and not nodes(loop, ast.Continue)
            if returns and ends:
                yield returns[-1], "returns inside the loop, so the loop only ever runs once."

    def _not_raised(self, function: ast.FunctionDef) -> Iterator[tuple[ast.stmt, str]]:
        for node in nodes(function, ast.AST):
            match node:
                case ast.Return(ast.Call(ast.Name(name))) | ast.Expr(ast.Call(ast.Name(name))):
                    kind = self._namespace.get(name, getattr(builtins, name, None))
                    if isinstance(kind, type) and issubclass(kind, Exception):
                        yield (
                            node,
                            f"makes the error {name}, but does not raise it. Write raise {name}.",
                        )

    def _unused(self, function: ast.FunctionDef) -> Iterator[tuple[ast.expr, str]]:
        read = {node.id for node in nodes(function, ast.Name) if isinstance(node.ctx, ast.Load)}
        for assignment in () if nodes(function, ast.Global) else nodes(function, ast.Assign):
            match assignment:
                case ast.Assign([ast.Name(name) as target], ast.Call()) if name not in read:
                    yield target, f"keeps a result in {name}, but {name} is never used."
