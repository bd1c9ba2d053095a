import ast
import re
from itertools import pairwise

from migrate.native import Span
from migrate.rewrite import ALWAYS, Answer, Code, Edit, Proposal, Rule, fixed, review

rule = Rule(
    "build-flags",
    "Drop an extension's `-std=c++11` and its list of dead GPU architectures",
    why="""torch's headers need C++17 at least, and a project's own -std overrides the one that cpp_extension
        chooses. CUDA 13 rejects architectures below sm_75, and any arch flag turns off detection of the installed
        GPU. Set TORCH_CUDA_ARCH_LIST to build for others.""",
    before="""
        from torch.utils.cpp_extension import CUDAExtension
        flags = ['-O2', '-std=c++11', '-gencode', 'arch=compute_50,code=sm_50']
        module = CUDAExtension('op', ['op.cu'], extra_compile_args={'nvcc': flags})
    """,
    after="""
        from torch.utils.cpp_extension import CUDAExtension
        flags = ['-O2']
        module = CUDAExtension('op', ['op.cu'], extra_compile_args={'nvcc': flags})
    """,
    releases=ALWAYS,
)

OLD_STANDARD = re.compile(r"(--?std=|/std:)(c|gnu)\+\+(98|03|0x|11|1y|14)")
ARCH_OPTION = re.compile(r"-gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code")
ARCH_VALUE = re.compile(rf"(({ARCH_OPTION.pattern})[= ]\s*)?(arch=)?(compute|sm)_\d+\S*")
OLDEST_ARCH, FIRST_MODERN_ARCH = 75, 80
STANDARD = "torch no longer compiles as C++11 or C++14; cpp_extension chooses the standard"
ARCHITECTURES = "CUDA 13 rejects architectures below sm_75; without a list, the GPU or TORCH_CUDA_ARCH_LIST decides"
PLAIN_EXTENSIONS = ("setuptools", "distutils", "Cython")


def flag(node: ast.AST) -> str:
    return node.value.strip() if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def is_for_torch(code: Code, node: ast.AST) -> bool:
    """A Cython or plain extension in the same script keeps its flags."""
    calls = (code.call(above) for above in code.ancestors(node))
    return not any(
        call and call.name == "Extension" and (call.library or "").startswith(PLAIN_EXTENSIONS) for call in calls
    )


@rule.on(ast.Module)
def script(code: Code, _: ast.Module) -> Answer:
    if "cpp_extension" not in code.source.text:
        return None
    imports = (*code.source.all(ast.Import), *code.source.all(ast.ImportFrom), *code.source.all(ast.Attribute))
    if not any(re.search(r"\btorch\.utils\b.*\bcpp_extension\b", ast.unparse(node)) for node in imports):
        return None
    strings = [node for node in code.source.all(ast.Constant) if flag(node) and is_for_torch(code, node)]
    dead: dict[ast.expr, str] = {node: STANDARD for node in strings if OLD_STANDARD.fullmatch(flag(node))}
    architectures = [node for node in strings if ARCH_VALUE.fullmatch(flag(node)) and is_flag(code, node)]
    numbers = [int(number) for node in architectures for number in re.findall(r"_(\d+)", flag(node))]
    # A list that reaches Ampere is recent, and its author may well build with CUDA 12.
    if numbers and min(numbers) < OLDEST_ARCH and (code.release or max(numbers) < FIRST_MODERN_ARCH):
        dead |= dict.fromkeys(architectures, ARCHITECTURES)
    groups: dict[ast.AST, list[ast.expr]] = {}
    for node in dead:
        groups.setdefault(code.parent(node), []).append(node)
    found = [removal(code, parent, nodes, dead) for parent, nodes in groups.items()]
    in_text = (node for node in strings if flag(node).startswith("-") and node not in dead)
    return found + [
        review(node, f"{STANDARD}; remove that flag") for node in in_text if OLD_STANDARD.search(flag(node))
    ]


def option_before(code: Code, node: ast.AST) -> ast.expr | None:
    pairs = pairwise(getattr(code.parent(node), "elts", ()))
    return next((option for option, value in pairs if value is node and ARCH_OPTION.fullmatch(flag(option))), None)


def is_flag(code: Code, node: ast.AST) -> bool:
    return flag(node).startswith(("-", "arch=")) or option_before(code, node) is not None


def removal(code: Code, parent: ast.AST, nodes: list[ast.expr], reasons: dict[ast.expr, str]) -> Proposal:
    message = "; ".join(dict.fromkeys(reasons[node] for node in nodes))
    options = [option_before(code, node) for node in nodes]
    is_complete = all(option or flag(node).startswith("-") for node, option in zip(nodes, options, strict=True))
    is_tested = isinstance(code.parent(parent), ast.Compare | ast.For)
    edits = (
        without(code, parent, {*nodes, *filter(None, options)}) if isinstance(parent, ast.List | ast.Tuple) else None
    )
    if edits and is_complete and not is_tested:
        return fixed(nodes[0], message, *edits)
    statement = code.statement(parent)
    if is_complete and code.call(parent, "append") and isinstance(statement, ast.Expr) and statement.value is parent:
        return fixed(nodes[0], message, code.edit.delete(statement))
    return review(nodes[0], f"{message}; remove this flag")


def without(code: Code, sequence: ast.List | ast.Tuple, dropped: set[ast.expr]) -> list[Edit] | None:
    """Take elements out with their commas, and the lines that this leaves empty."""
    source, data = code.source, code.source.data
    whole, kept = source.span(sequence), [node for node in sequence.elts if node not in dropped]
    if data[whole.start : whole.start + 1] not in b"([" or (isinstance(sequence, ast.Tuple) and len(kept) == 1):
        return None
    if not kept and b"#" not in data[whole.start : whole.end]:
        return [Edit(source, Span(whole.start + 1, whole.end - 1), ())]
    spans: list[Span] = []
    for node in (node for node in sequence.elts if node in dropped):
        span = source.span(node)
        following = re.compile(rb"[ \t]*,[ \t]*|(?=\s*(#[^\r\n]*[\r\n]\s*)*[\])])").match(data, span.end)
        is_in_parentheses = data[whole.start + 1 : span.start].rstrip().endswith(b"(")
        if following is None or is_in_parentheses:
            return None
        start = spans.pop().start if spans and spans[-1].end == span.start else span.start
        spans.append(Span(start, following.end()))
    return [Edit(source, widened(data, span), ()) for span in spans]


def widened(data: bytes, span: Span) -> Span:
    line_start = data.rfind(b"\n", 0, span.start) + 1
    before, rest = data[line_start : span.start], data[span.end : data.find(b"\n", span.end) + 1 or len(data)]
    if not (before + rest).strip():
        return Span(line_start, span.end + len(rest))
    if before.strip() and rest.lstrip()[:1] in (b"]", b")"):
        return Span(line_start + len(before.rstrip().removesuffix(b",")), span.end)
    return Span(line_start + len(before.rstrip()), span.end) if not rest.strip() else span
