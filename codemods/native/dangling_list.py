from migrate.native import Declaration, NativeCode, NativeRule, Node, Part, last_name, with_namespace
from migrate.rewrite import ALWAYS, Answer, Edit, Proposal, fixed, review

rule = NativeRule(
    "cpp-dangling-list",
    "Keep sizes in a `std::vector`, since an `IntList` does not own them",
    why="""IntList, IntArrayRef and TensorList only point at elements. Those of a braced list, and the sizes of a
        temporary tensor, die at the semicolon, after which the list holds garbage. Compilers do not warn, and a
        rename keeps the bug. An IntList that is safe gets its new name, IntArrayRef.""",
    before="""
        at::Tensor column(at::Tensor x, at::IntList order) {
          at::IntList sizes = {x.size(0), 1, x.size(1)};
          return x.view(sizes).permute(order);
        }
    """,
    after="""
        #include <vector>
        at::Tensor column(at::Tensor x, at::IntArrayRef order) {
          std::vector<int64_t> sizes = {x.size(0), 1, x.size(1)};
          return x.view(sizes).permute(order);
        }
    """,
    releases=ALWAYS,
)

ELEMENTS = {"IntList": "int64_t", "IntArrayRef": "int64_t", "TensorList": "at::Tensor"}
VIEW_METHODS = ("vec", "slice", "equals")  # which a vector lacks
GIVE_A_REFERENCE = ("at", "front", "back", "value", "get", "grad")
DANGLES = "points at elements that die at the end of the statement"


def element_type(code: NativeCode, kind: Node | None) -> str | None:
    """Of one of torch's list types; None for any other."""
    if kind is None:
        return None
    name = last_name(kind)
    namespace = kind.compact.partition(name.text)[0].strip(":")
    if namespace not in ("", "at", "c10", "torch") or (not namespace and is_projects_own(code, name.text)):
        return None
    arguments = name.parent.field("arguments") if name.parent and name is not kind else None
    return arguments.text[1:-1].strip() if name.text == "ArrayRef" and arguments else ELEMENTS.get(name.text)


def is_projects_own(code: NativeCode, name: str) -> bool:
    mentions = (node for file in code.unit for node in file.source.mentions.get(name, ()))
    aliases = ("type_definition", "alias_declaration")
    return code.defines_class(name) or any(
        node.parent and node.parent.type in aliases and node.role != "type" for node in mentions
    )


def is_elements(code: NativeCode, node: Node | None) -> bool:
    """Whether it is a braced list of elements, and not `{pointer, length}` or `{another_list}`."""
    if node is None or node.type != "initializer_list" or not node.parts:
        return False
    first = node.parts[0]
    if len(node.parts) > 2:
        return True
    if first.operator == "&" and first.type == "pointer_expression":
        return False
    if code.call(code.names.origin(first), "data", "data_ptr", "begin", "sizes", "strides", "vec", "slice"):
        return False
    return not any(
        found.marks & {"pointer", "array"} or found.type_name in ("vector", "array", "ArrayRef", *ELEMENTS)
        for found in code.declarations_of(first)
    )


def is_sizes_of_temporary(code: NativeCode, node: Node | None) -> bool:
    call = code.call(node, "sizes", "strides")
    if not (call and call.receiver and code.is_tensor(call.receiver)):
        return False
    tensor = call.receiver.bare
    if tensor.type == "subscript_expression":
        return bool(code.is_tensor(tensor.field("argument")))
    makers = [made for made in code.chain(tensor) if not made.name.endswith("_")]
    if makers and not (makers[0].receiver or makers[0].namespace):
        return not any("reference" in found.marks for found in code.visible(makers[0].name))
    return tensor.type == "binary_expression" or bool(makers and makers[0].name not in GIVE_A_REFERENCE)


def list_construction(code: NativeCode, node: Node) -> tuple[Node, Node] | None:
    """The type and the braces of `IntList{a, b}` or `IntList({a, b})`."""
    call = code.call(node)
    kind = node.field("function") if call else node.field("type")
    braces = call.operand(0) if call else node.field("value")
    return (kind, braces) if kind and braces and element_type(code, kind) and is_elements(code, braces) else None


def dangles(code: NativeCode, value: Node) -> bool:
    kind = value.field("function") or value.field("type")
    is_vector = kind is not None and kind.compact.startswith("std::vector<")
    return (
        is_elements(code, value)
        or is_sizes_of_temporary(code, value)
        or bool(list_construction(code, value))
        or is_vector
        or bool(code.call(value, "vec"))
    )


def repair(code: NativeCode, group: list[Declaration]) -> Proposal | None:
    """For the variables of one declaration."""
    first = group[0]
    values = [value for found in group for value in code.names.values(found)]
    if first.is_auto:
        if not any(is_sizes_of_temporary(code, value) or list_construction(code, value) for value in values):
            return None
        element = next((element_type(code, made[0]) for v in values if (made := list_construction(code, v))), "int64_t")
    elif not (element := element_type(code, first.type)) or not any(dangles(code, value) for value in values):
        return None
    vector, message = f"std::vector<{element}>", f"{first.name.text} {DANGLES}"
    edits = [owning(code, value, vector) for value in values]
    if not first.is_auto:
        edits.append([code.edit.replace(first.type, vector, include="vector")])
    uses = [use for found in group for use in code.names.uses(found)]
    view: Part = "at::IntArrayRef(" if element == "int64_t" else f"at::ArrayRef<{element}>("
    edits.append([code.edit.replace(use, view, use, ")") for use in uses if code.call_on(use, *VIEW_METHODS)])
    is_plain = not first.is_parameter and "constexpr" not in (part.text for part in first.node.parts)
    if None in edits or not is_plain or any(found.marks - {"reference"} for found in group):
        return review(first.name, f"{message}; keep them in a {vector}")
    if any(is_returned_as_list(code, use) for use in uses):
        return review(first.name, f"{message}, and is returned; keep and return a {vector}")
    return fixed(first.name, f"{message}; a {vector} owns them", *(edit for some in edits for edit in some or ()))


def owning(code: NativeCode, value: Node, vector: str) -> list[Edit] | None:
    """The edits after which a vector can be set to `value`; None if that is not known."""
    if made := list_construction(code, value):
        return [code.edit.replace(made[0], vector, include="vector")]
    held = code.names.lookup(value)
    if code.call(value, "sizes", "strides", "slice") or (held and element_type(code, held.type) and held.is_parameter):
        return [code.edit.append(value, ".vec()")]
    is_empty = value.type == "initializer_list" and not value.parts
    return [] if is_empty or dangles(code, value) else None


def is_returned_as_list(code: NativeCode, node: Node) -> bool:
    function = node.enclosing("function_definition", "lambda_expression")
    is_returned = node.parent is not None and node.parent.type == "return_statement"
    return bool(is_returned and function and element_type(code, function.field("type")))


def declared_by(code: NativeCode, statement: Node | None) -> list[Declaration]:
    return [found for found in code.names.in_statement.get(statement, ()) if not found.is_function]


@rule.on_syntax("declaration", "field_declaration", "parameter_declaration", "optional_parameter_declaration")
def declaration(code: NativeCode, node: Node) -> Answer:
    group = declared_by(code, node)
    return repair(code, group) if group else None


@rule.on_syntax("return_statement")
def returned(code: NativeCode, node: Node) -> Answer:
    if node.parts and is_returned_as_list(code, node.parts[0]) and dangles(code, node.parts[0]):
        return review(node, f"the list that is returned {DANGLES}; return a std::vector")
    return None


@rule.on_syntax("field_initializer")
def member(code: NativeCode, node: Node) -> Answer:
    name, value = node.parts[0], node.parts[-1]
    values = value.parts if value.type == "argument_list" else [value]
    is_list = any(element_type(code, found.type) for found in code.visible(name.text))
    if is_list and len(values) == 1 and dangles(code, values[0]):
        return review(node, f"{name.text} {DANGLES}; make it a std::vector")
    return None


@rule.on_name("IntList")
def renamed(code: NativeCode, name: Node) -> Answer:
    whole = with_namespace(name)
    if not code.release or not element_type(code, whole):
        return None
    # Where it dangles, the deprecation warning is the only hint that a compiler gives.
    holder = code.names.holder(whole.parent) if whole.parent else None
    group = declared_by(code, holder.node if holder else whole.parent)
    if group and repair(code, group):
        return None
    return fixed(name, "IntList is now IntArrayRef", code.edit.replace(name, "IntArrayRef"))
