import ast

from codemods.defaults import FUNCTIONAL
from migrate.facts import Value
from migrate.rewrite import ONLY_0_4, Answer, CallSite, Code, Project, Rule, fixed_if

rule = Rule(
    "convolution-rank",
    "Use the convolution that fits its kernel",
    why="""In 0.4 a convolution took its rank from its weight, so `Conv1d` with a kernel of two sizes worked on images.
    Today it raises. The weights keep their names and shapes.""",
    before="mix = nn.Conv1d(4, 4, kernel_size=(1, 2))",
    after="mix = nn.Conv2d(4, 4, kernel_size=(1, 2))",
    releases=ONLY_0_4,
    cures_elsewhere=True,
)

MESSAGE = "this convolves over {} dimensions, as its kernel says, which {} refuses today"


@rule.on_call("Conv1d", "ConvTranspose1d")
def layer(code: Code, call: CallSite) -> Answer:
    kernel = call.arg(2, "kernel_size")
    ranks = {len(value.items or ()) if value.is_sequence else 0 for value in code.of(kernel)}
    if is_listed := isinstance(kernel, ast.List) and not any(isinstance(size, ast.Starred) for size in kernel.elts):
        ranks = {len(getattr(kernel, "elts", ()))}
    if kernel is None or not call.is_from("torch.nn") or not ranks & {2, 3}:
        return None
    rank = max(ranks)
    name = call.name.replace("1", str(rank))
    edit = code.edit.rename_function(call.node.func, f"torch.nn.{name}")
    is_inferred = is_listed or not code.is_only_observed(kernel, lambda value: len(value.items or ()) == rank)
    is_proven = len(ranks) == 1 and is_inferred
    proposal = fixed_if(is_proven, call.node, MESSAGE.format(rank, call.name), edit)
    if any(word in test for test in code.project.survey(class_tests) for word in (call.name, name)):
        return proposal.held_back("the project tells these classes apart, as when it sets their weights")
    return proposal


def class_tests(project: Project) -> list[str]:
    """The text of all that mentions a class other than to call or derive from it, and of the strings that may name one."""
    found = []
    for code in project.files.values():
        named: list[ast.expr] = [*code.source.all(ast.Attribute), *code.source.all(ast.Name)]
        for node in named:
            user = code.parent(node)
            if (
                (name := code.facts.name(node))
                and getattr(user, "func", None) is not node
                and not isinstance(user, ast.ClassDef)
            ):
                found.append(name)
        strings = (node for node in code.source.all(ast.Constant) if not isinstance(code.parent(node), ast.Expr))
        found += [node.value for node in strings if isinstance(node.value, str)]
    return found


@rule.on_call("conv1d", "conv_transpose1d")
def function(code: Code, call: CallSite) -> Answer:
    weight = call.arg(1, "weight")
    ranks = [value.rank for value in code.of(weight) if value.rank in (4, 5)]
    if weight is None or not call.is_from(FUNCTIONAL) or not ranks:
        return None

    def fits(value: Value) -> bool:
        return value.rank == ranks[0]

    edit = code.edit.rename_function(call.node.func, f"{FUNCTIONAL}.{call.name.replace('1', str(ranks[0] - 2))}")
    is_proven = code.of(weight).all(fits) and not code.is_only_observed(weight, fits)
    return fixed_if(is_proven, call.node, MESSAGE.format(ranks[0] - 2, call.name), edit)
