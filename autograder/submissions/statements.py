"""What a piece of code defines, and whether it does any work."""

import ast

from autograder.cells import defined_names, parse


def _statements(source: str) -> list[ast.stmt]:
    return getattr(parse(source), "body", [])


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = set()
    simple = isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign)
    for node in ast.walk(statement) if simple else ():
        if isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.id if isinstance(node, ast.Name) else node.attr)
    return names


def binds(source: str) -> set[str]:
    """The functions, classes, modules, variables and attributes that a cell's top level defines."""
    return defined_names(source).union(*map(_bound_by, _statements(source)))


def names_made(source: str) -> set[str]:
    """What an answer defines, but not what it only imports."""
    imports = (s for s in _statements(source) if isinstance(s, ast.Import | ast.ImportFrom))
    return binds(source).difference(*map(_bound_by, imports))


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(body=body):
            return all(map(_is_placeholder, body))
        case ast.ClassDef(body=body):  # one with no methods may be whole, as an exception is
            has_methods = any(isinstance(part, ast.FunctionDef) for part in body)
            return has_methods and all(map(_is_placeholder, body))
        case ast.Raise():
            return ast.unparse(statement).startswith("raise NotImplementedError")
        case ast.Assign(value=ast.Constant(value)) | ast.Return(ast.Constant(value)):
            return value is None or value is ...
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


def placeholders(source: str) -> set[str]:
    """The names that it leaves standing for nothing, as `def f(): pass` does."""
    last = {name: each for each in _statements(source) for name in _bound_by(each)}
    return {name for name, statement in last.items() if _is_placeholder(statement)}


def names_set_to_none(source: str) -> set[str]:
    """As in the blank of a form."""
    blanks = (
        it for it in _statements(source) if isinstance(it, ast.Assign) and _is_placeholder(it)
    )
    return {name for blank in blanks for name in _bound_by(blank)}


def without_late_blanks(source: str, names: set[str]) -> str:
    """Without any `name = None` that undoes a value above it. No line changes its number."""
    lines, answered = source.split("\n"), set()
    for statement in _statements(source):
        bound, line = _bound_by(statement) & names, lines[statement.lineno - 1]
        if not _is_placeholder(statement):
            answered |= bound
        elif bound & answered and names_set_to_none(line) and len(_statements(line)) == 1:
            lines[statement.lineno - 1] = f"# {line}"
    return "\n".join(lines)


def is_hollow(source: str) -> bool:
    """Whether it has only comments and placeholders."""
    return parse(source) is not None and all(map(_is_placeholder, _statements(source)))


def below_a_blank(source: str) -> str:
    """The lines that cannot run, since a `raise NotImplementedError()` was left above them."""
    lines, unreached = source.split("\n"), []
    for node in ast.walk(parse(source) or ast.Pass()):
        body = node.body if isinstance(node, ast.Module | ast.FunctionDef) else []
        raises = [each for each in body[:-1] if isinstance(each, ast.Raise)]
        if raises and _is_placeholder(raises[0]):
            unreached += lines[raises[0].end_lineno : body[-1].end_lineno]
    return "\n".join(unreached)


def _only_looks(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert() | ast.Expr(ast.Name() | ast.Compare() | ast.Call(func=ast.Name())):
            return True
    return False


def repeats(copy: str, source: str) -> bool:
    """Whether `copy` does just what `source` ends by doing, but for printing and asserting."""
    again, first = (
        [ast.dump(each) for each in _statements(code) if not _only_looks(each)]
        for code in (copy, source)
    )
    return bool(again) and first[-len(again) :] == again
