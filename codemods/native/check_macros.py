import re

from migrate.native import Call, NativeCode, NativeRule, Node, Part, Span
from migrate.rewrite import ALWAYS, Answer, Edit, fixed

rule = NativeRule(
    "cpp-check-macro",
    "Replace `AT_CHECK`, `AT_ASSERT` and their kin by `TORCH_CHECK`",
    why="""AT_CHECK and AT_WARN are gone. AT_ASSERT now needs a semicolon and tells the user to report a bug in
        PyTorch. Messages were printf formats in 0.4.0 and are now joined, so that %d is printed as it stands.""",
    before="""
        AT_CHECK(x.is_contiguous(), "x must be contiguous");
        AT_ASSERT(x.dim() == 2, "got %d dimensions", x.dim());
    """,
    after="""
        TORCH_CHECK(x.is_contiguous(), "x must be contiguous");
        TORCH_CHECK(x.dim() == 2, "got ", x.dim(), " dimensions");
    """,
    releases=ALWAYS,
)

REMOVED = {"AT_CHECK": "TORCH_CHECK", "AT_WARN": "TORCH_WARN"}
ASSERTS = ("AT_ASSERT", "AT_ASSERTM")
MESSAGE_POSITION = {"AT_ERROR": 0, "AT_WARN": 0, "AT_CHECK": 1, "AT_ASSERT": 1, "AT_ASSERTM": 1}
CONVERSION = re.compile(r"%%|(%[-+#0]*\d*(?:\.\d+)?(?:hh?|ll?|z|j|t|L)?[diufFeEgGscp])")


def is_torchs(code: NativeCode, name: Node) -> bool:
    """Not a shim of the project's, nor the inside of one such as `#define TORCH_CHECK AT_CHECK`."""
    shims = (code.macros[new].body for new in REMOVED.values() if new in code.macros)
    return name.text not in code.macros and not any(body is name.enclosing("macro_body") for body in shims)


@rule.on_name(*REMOVED, *ASSERTS)
def renamed(code: NativeCode, name: Node) -> Answer:
    if not is_torchs(code, name) or not (code.release or name.text in REMOVED):
        return None
    if name.text in ASSERTS and code.source.is_before_else(name):  # TORCH_CHECK is itself an `if`
        return None
    new = REMOVED.get(name.text, "TORCH_CHECK")
    return fixed(name, f"{name.text} is now {new}", code.edit.replace(name, new))


@rule.on_call("AT_ERROR")
def error(code: NativeCode, call: Call) -> Answer:
    if not (code.release and call.args and call.node.is_statement):
        return None
    if (
        not is_torchs(code, call.name_node)
        or code.source.is_before_else(call.node)
        or call.node.enclosing("macro_body")
    ):
        return None
    first = call.args[0]
    edits = code.edit.replace(call.name_node, "TORCH_CHECK"), code.edit.replace(first, "false, ", first)
    return fixed(call.node, "AT_ERROR is now TORCH_CHECK(false, ...)", *edits)


def closing_bracket(code: NativeCode, name: Node) -> Node | None:
    """Found among the tokens, since a call without its semicolon may not have parsed as one."""
    words, depth = code.source.words, 0
    for index in range(code.source.word_index(name.end), len(words)):
        depth += (words[index].type == "(") - (words[index].type == ")")
        if depth <= 0:
            return words[index] if words[index].type == ")" else None
    return None


def ends_macro(code: NativeCode, closing: Node) -> Node | None:
    body, following = closing.enclosing("macro_body"), code.source.word_after(closing)
    return body if body and not (following and body.contains(following)) else None


def asserting_macros(code: NativeCode) -> set[str]:
    """The asserts, and the project's macros that end in one."""
    names, new = set[str](), set(ASSERTS) - code.macros.keys()
    while new:
        names |= new
        mentions = ((file, node) for file in code.unit for name in new for node in file.source.mentions.get(name, ()))
        bodies = {ends_macro(file, closing) for file, node in mentions if (closing := closing_bracket(file, node))}
        new = {name for name, macro in code.macros.items() if macro.body in bodies} - names
    return names


@rule.on_syntax("file")
def missing_semicolons(code: NativeCode, _: Node) -> Answer:
    found = []
    for name in (node for macro in sorted(asserting_macros(code)) for node in code.source.mentions.get(macro, ())):
        closing = closing_bracket(code, name)
        following = code.source.word_after(closing) if closing else None
        if closing and following and following.type not in (";", ")", ",") and not ends_macro(code, closing):
            found.append(fixed(name, "an assert now needs a semicolon", code.edit.append(closing, ";")))
    return found


@rule.on_call(*MESSAGE_POSITION)
def printf_message(code: NativeCode, call: Call) -> Answer:
    template, *values = call.args[MESSAGE_POSITION[call.name] :] or [call.node]
    if not values or template.type not in ("string_literal", "concatenated_string"):
        return None
    edit = interleaved(code, template, values) if is_torchs(code, call.name_node) else None
    return fixed(template, "the message is no longer a printf format", edit) if edit else None


def interleaved(code: NativeCode, template: Node, values: list[Node]) -> Edit | None:
    """Put each value in the place of its conversion; None unless their numbers agree."""
    waiting = list(values)
    groups: list[list[Part]] = [[]]  # the arguments, each of adjacent strings or of one value
    for piece in template.parts or [template]:
        if not piece.text.startswith('"'):
            groups[-1] += [" " * bool(groups[-1]), piece]
            continue
        text, at = piece.text[1:-1], 0
        for found in [*(found for found in CONVERSION.finditer(text) if found[1]), None]:
            if literal := text[at : found.start() if found else None].replace("%%", "%"):
                groups[-1] += [" " * bool(groups[-1]), f'"{literal}"']
            if found and not waiting:
                return None
            if found:
                groups += [[waiting.pop(0)], []]
                at = found.end()
    parts = [part for group in groups if group for part in (", ", *group)][1:]
    return None if waiting else code.edit.replace(Span(template.start, values[-1].end), *parts)
