"""Every small change to some code: a constant, an operator, or a part left out or moved."""

import ast
import re

OPPOSITES = {
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
}


def mutants(cell):
    """By a description that says what changed."""
    magic, source = re.match(r"(%%.*\n)?((?s:.*))", cell).groups("")
    return {name: magic + ast.unparse(tree) for _, name, tree in changed_trees(ast.parse(source))}


def changed_trees(tree, scope_of=lambda node: ""):
    """Gives the node, a description that is unique in its scope, and a tree with the change."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    taken = set()
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Constant) and node in docstrings:
            continue
        for name, fields in changes(node):
            while (scope_of(node), name) in taken:
                name += "'"
            taken.add((scope_of(node), name))
            before = vars(node).copy()
            vars(node).update(fields)
            yield node, name, tree  # as it is until the next one is asked for
            vars(node).update(before)


def short(node):
    return ast.unparse(node).partition("\n")[0][:60]


def without(items, index):
    return items[:index] + items[index + 1 :]


def changes(node):
    match node:
        case ast.Constant(value=bool(value)):
            yield f"{value} -> {not value}", {"value": not value}
        case ast.Constant(value=int(value) | float(value)):
            for other in value + 1, value * 2 or -1:
                yield f"{value} -> {other}", {"value": other}
        case ast.Constant(value=str(value)) if value:
            middle = len(value) // 2
            yield f"{value[:60]!r} misspelt", {"value": f"{value[:middle]}X{value[middle:]}"}
        case ast.Compare(ops=[operator]):
            for other in OPPOSITES[type(operator)]:
                yield f"{short(node)} with {other.__name__}", {"ops": [other()]}
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator):
            for other in OPPOSITES.get(type(operator), []):
                yield f"{short(node)} with {other.__name__}", {"op": other()}
        case ast.If(test=test) | ast.IfExp(test=test):
            for always in True, False:
                yield f"if {short(test)}: always {always}", {"test": ast.Constant(always)}
        case ast.ExceptHandler(type=kind) if kind and short(kind) != "Exception":
            yield f"except {short(kind)}: everything", {"type": ast.Name("Exception")}
        case ast.Dict(keys=keys, values=values):
            for index, key in enumerate(keys):
                fields = {"keys": without(keys, index), "values": without(values, index)}
                yield f"no {short(key or values[index])}", fields
        case ast.List(elts=items) | ast.Tuple(elts=items, ctx=ast.Load()) | ast.Set(elts=items):
            for index, item in enumerate(items):
                yield f"no {short(item)}", {"elts": without(items, index)}
            if len(items) > 1 and isinstance(node, ast.List):
                yield f"{short(node)} reversed", {"elts": items[::-1]}
        case ast.Call(keywords=keywords):
            for index, keyword in enumerate(keywords):
                yield f"no {short(keyword)}", {"keywords": without(keywords, index)}
    if isinstance(body := getattr(node, "body", None), list):
        for index, statement in enumerate(body):
            is_action = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
            stores = isinstance(statement, ast.Assign) and isinstance(
                statement.targets[0], ast.Subscript
            )
            if is_action or stores or isinstance(statement, ast.Return | ast.Raise | ast.Continue):
                yield f"no {short(statement)}", {"body": without(body, index) or [ast.Pass()]}
