"""Describes the parts of one definition that callers can observe."""

import ast
import re

from griffe import ExprCall, ExprSubscript

from generator.contract.changes.api import stored
from generator.sources.api.bindings import Assignment, Definition, Function, TypeStatement
from generator.sources.api.code import Code, after, concat, listed
from generator.sources.api.expressions import SPECIFIERS, Writer, call, elements, expression, head, unquoted
from generator.sources.api.form import Fact, Field, Parameter, Signature

# Any other decorator is taken to be implementation, as a cache or a logger is.
_OBSERVED = {"classmethod", "staticmethod", "abstractmethod", "setter", "deleter", "overload"}
_OBSERVED |= {"contextmanager", "asynccontextmanager", "deprecated", "final", "runtime_checkable"}
_SYNONYMS = {
    "abstractclassmethod": ["abstractmethod", "classmethod"],
    "abstractproperty": ["abstractmethod", "property"],
    "abstractstaticmethod": ["abstractmethod", "staticmethod"],
    "classproperty": ["classmethod", "property"],
    "total_ordering": ["ordered"],
}
_ATTRS = re.compile(r"attrs?[.:](.*[.:])?(define|mutable|frozen|s|attrs|attributes|dataclass)")
_TYPE_VARIABLES = {"TypeVar", "ParamSpec", "TypeVarTuple"}
_TYPE_FACTORIES = {"NewType", "TypeAliasType", "namedtuple", "NamedTuple", "TypedDict", "make_dataclass"}
_TYPE_FACTORIES |= {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_UNOBSERVED_OPTIONS = ("repr", "hash", "compare", "eq", "order", "cmp", "metadata", "validator", "on_setattr")


def describe(definition: Definition, writer: Writer, in_class: bool) -> Fact:
    """Return the fact for a definition, without its text and its members."""
    if isinstance(definition, Assignment):
        try:
            return _assignment(definition, writer, in_class)
        except RecursionError:
            if in_class or definition.annotation:
                raise
            return _assignment(definition._replace(value=None), writer, in_class)  # a formula that no page would show
    if isinstance(definition, TypeStatement):
        fact = _alias(writer.type(expression(definition.value)))
    elif isinstance(definition, ast.ClassDef):
        fact = _class(definition, writer)
    else:
        fact = {"kind": "def", "signatures": [function(definition, writer, in_class)]}
    if type_parameters := getattr(definition, "type_params", ()):
        fact["signatures"][0]["type_parameters"] = listed(
            "[", [_type_parameter(p, writer) for p in type_parameters], "]"
        )
    return fact


def function(node: Function, writer: Writer, in_class: bool, annotated: bool = True) -> Signature:
    """Return a function's signature, without `self` or `cls`."""
    signature: Signature = {"keyword": "def" if isinstance(node, ast.FunctionDef) else "async def"}
    if decorators := _decorators(node, writer):
        signature["decorators"] = sorted(decorators)
    if annotated and node.returns and node.name != "__init__":
        signature["annotation"] = writer.type(expression(node.returns))
    parameters = stored.parameters(node.args)
    is_bound = in_class and "staticmethod" not in decorators and parameters and parameters[0].kind != "*"
    # Only overloads tell receivers apart by their type.
    if is_bound and not (parameters[0].annotation and "overload" in decorators):
        del parameters[0]
    signature["parameters"] = _parameters(parameters, writer, annotated)
    return signature


def _parameters(parameters: list[stored.Parameter], writer: Writer, annotated: bool) -> list[Parameter]:
    by_kind: dict[stored.Kind, list[Parameter]] = {"/": [], "ordinary": [], "*": [], "keyword": [], "**": []}
    for index, (name, kind, _, annotation, default) in enumerate(parameters):
        parameter: Parameter = {"name": name}
        shown = name.lstrip("*")
        fixed = {"/": f"_{index}", "*": "args", "**": "kwargs"}.get(kind, shown)
        if fixed != shown:
            parameter["name"] = concat(name.removesuffix(shown), [{"kind": "label", "stored": fixed, "shown": shown}])
        if annotated and annotation:
            parameter["annotation"] = writer.type(expression(annotation))
        if default:
            parameter["default"] = writer.value(expression(default))
        by_kind[kind].append(parameter)
    if by_kind["/"]:
        by_kind["/"].append({"name": "/"})
    if by_kind["keyword"] and not by_kind["*"]:
        by_kind["*"].append({"name": "*"})
    # Contracts have these in the order of their text, in which `a1: int` comes before `a: int`.
    by_kind["keyword"].sort(key=lambda one: f"{one['name']}:" if len(one) > 1 else str(one["name"]))
    return [parameter for group in by_kind.values() for parameter in group]


def _class(node: ast.ClassDef, writer: Writer) -> Fact:
    decorators = _decorators(node, writer)
    fact: Fact = {"kind": "class", "signatures": []}
    for decorator in map(expression, node.decorator_list):
        word, is_attrs = writer.word(decorator), bool(_ATTRS.fullmatch(writer.path(head(decorator))))
        if is_attrs or word == "dataclass":
            given = writer.arguments(decorator)[1] if isinstance(decorator, ExprCall) else {}
            classic = word in ("s", "attrs", "attributes")
            defaults = {"attrs": is_attrs, "auto_attribs": not classic, "frozen": word == "frozen", "order": classic}
            fact["record"] = options = defaults | {key: value == "True" for key, value in given.items()}
            decorators.add("attrs" if is_attrs else "dataclass")
            decorators |= {shown for key, shown in (("frozen", "frozen"), ("order", "ordered")) if options[key]}
    fact["signatures"].append({"decorators": sorted(decorators), "keyword": "class"})
    fact["bases"] = [base for base in map(writer.type, map(expression, node.bases)) if base != "object"]
    keywords = {keyword.arg: expression(keyword.value) for keyword in node.keywords if keyword.arg}
    fact["keywords"] = {key: writer.value(keywords[key]) for key in sorted(keywords)}
    return fact


def _assignment(assignment: Assignment, writer: Writer, in_class: bool) -> Fact:
    value = expression(assignment.value) if assignment.value else None
    annotation = unquoted(expression(assignment.annotation)) if assignment.annotation else None
    if isinstance(value, ExprCall) and not annotation:
        if (factory := writer.word(value)) in _TYPE_VARIABLES:
            positional, keywords = writer.arguments(value)
            bound = [concat("bound=", keywords["bound"])] if "bound" in keywords else []
            signature: Signature = {"value": call(factory, positional[1:], keywords)}
            return {"kind": "typevar", "signatures": [signature], "value": listed("", positional[1:] + bound, "")}
        if factory in _TYPE_FACTORIES:
            return _alias(writer.value(value))
    if value and (writer.word(annotation) == "TypeAlias" if annotation or in_class else writer.is_type(value)):
        return _alias(writer.type(value))
    if is_class_variable := writer.word(annotation) == "ClassVar":
        annotation = unquoted(elements(annotation)[0]) if isinstance(annotation, ExprSubscript) else None
    signature = {"annotation": writer.type(annotation)} if annotation else {}
    fact: Fact = {"kind": "variable", "signatures": [signature]}
    field: Field = {"type": signature.get("annotation", "")}
    if writer.wrote_field_default:
        field["default"] = "..."
    if in_class and isinstance(value, ExprCall) and writer.word(value) in SPECIFIERS:
        return fact if is_class_variable else fact | {"field": _declared_field(field, value, writer)}
    if value:
        fact["value"] = writer.value(value)
        if writer.word(annotation) == "Final":
            signature["value"] = fact["value"]
        elif in_class and annotation and not assignment.on_self:
            signature["value"] = "..."  # the value may change freely, but code relies on there being one
    if in_class and annotation and not (is_class_variable or assignment.on_self):
        fact["field"] = field | {"default": writer.value(value)} if value else field
    return fact


def _declared_field(field: Field, declaration: ExprCall, writer: Writer) -> Field:
    """Return a field with what a call such as `Field(default=1, gt=0)` says of it."""
    positional, options = writer.arguments(declaration, is_specifier=True)
    field["declared"] = True
    if (default := options.pop("default", positional[0] if positional else "...")) != "...":
        field["default"] = default
    if factory := options.pop("default_factory", "") or options.pop("factory", ""):
        made = after("lambda: ", factory) or concat(factory, "()")
        field["default"] = "[]" if made == "list()" else "{}" if made == "dict()" else made
    field["init"] = options.pop("init", "True") != "False"
    if "kw_only" in options:
        field["kw_only"] = options.pop("kw_only") == "True"
    field["type"] = field["type"] or options.pop("type", "")
    if constraints := {key: given for key, given in options.items() if key not in _UNOBSERVED_OPTIONS}:
        constrained = call(writer.value(declaration.function), [], constraints)
        field["type"] = listed("Annotated[", [field["type"] or "Any", constrained], "]")
    return field


def _alias(value: Code) -> Fact:
    return {"kind": "type", "signatures": [{"keyword": "type", "value": value}], "value": value}


def _decorators(node: Function | ast.ClassDef, writer: Writer) -> set[str]:
    """Return the decorators that callers can observe, each under its usual name."""
    observed = set()
    for decorator in map(expression, node.decorator_list):
        word = writer.word(decorator)
        if word in _OBSERVED or word in _SYNONYMS:
            observed.update(_SYNONYMS.get(word, [word]))
        elif word.endswith("property"):
            observed.add("property")
        if word == "deprecated" and isinstance(decorator, ExprCall):
            writer.prose += map(str, decorator.arguments[:1])
    return observed


def _type_parameter(node: ast.AST, writer: Writer) -> Code:
    code: Code = {"TypeVarTuple": "*", "ParamSpec": "**"}.get(type(node).__name__, "") + vars(node)["name"]
    for separator, attribute in ((": ", "bound"), (" = ", "default_value")):
        if limit := getattr(node, attribute, None):
            code = concat(code, separator, writer.type(expression(limit)))
    return code
