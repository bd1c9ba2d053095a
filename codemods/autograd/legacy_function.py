import ast

from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, Code, Edit, Project, Rule, fixed, restructure, review, takes

rule = Rule(
    "legacy-function",
    "Convert instance-style autograd Functions and their call sites",
    why="""An autograd `Function` could be an object that is built and then called. Today `forward` and `backward`
    must be static and called through `apply`. Settings move from `__init__` into `forward` where every call site can
    be rewritten. A Function that is kept, inherited from or has more methods gets a small base class instead, and its
    call sites stay as they are.""",
    before="""
        class Flip(torch.autograd.Function):
            def __init__(self, strength):
                self.strength = strength

            def forward(self, x):
                return x.clone()

            def backward(self, grad):
                return grad * -self.strength

        y = Flip(0.5)(Variable(torch.rand(2)))
    """,
    after="""
        class Flip(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, strength):
                ctx.strength = strength
                return x.clone()

            @staticmethod
            def backward(ctx, grad):
                return grad * -ctx.strength, None

        y = Flip.apply(Variable(torch.rand(2)), 0.5)
    """,
    releases=ALWAYS,
)

HELPER = '''
class InstanceFunction(object):
    """An autograd function that keeps its state on the instance, as PyTorch 0.4 allowed."""

    ctx = {torch}.autograd.function.FunctionCtx()  # outside a call, as when forward is used like any method

    class Call({torch}.autograd.Function):
        @staticmethod
        def forward(ctx, function, *inputs):
            ctx.function = function
            return function.within(ctx, function.forward, inputs)

        @staticmethod
        @{torch}.autograd.function.once_differentiable
        def backward(ctx, *grads):
            grads = ctx.function.within(ctx, ctx.function.backward, grads)
            return (None,) + (grads if isinstance(grads, tuple) else (grads,))

    def __call__(self, *inputs):
        return self.Call.apply(self, *inputs)

    def within(self, ctx, method, arguments):
        self.ctx, self.needs_input_grad = ctx, ctx.needs_input_grad[1:]
        try:
            return method(*arguments)
        finally:
            self.__dict__.pop("ctx", None)

    def __getattr__(self, name):
        # save_for_backward, saved_tensors and mark_dirty belong to the call that is under way.
        return getattr(self.ctx, name)
'''
BASES = ("torch.autograd.Function", "torch.autograd.function.Function")
MESSAGE = "an autograd Function can no longer be built and then called"


def methods_of(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {statement.name: statement for statement in node.body if isinstance(statement, ast.FunctionDef)}


def mentions(project: Project) -> dict[ast.ClassDef, list[tuple[Code, ast.expr]]]:
    """Where each class of the project is named."""
    found: dict[ast.ClassDef, list[tuple[Code, ast.expr]]] = {}
    for code in project.files.values():
        for node in (*code.source.all(ast.Name), *code.source.all(ast.Attribute)):
            for value in code.of(node) if code.of(node).is_ours else ():
                if value.kind is Kind.CLASS:
                    found.setdefault(value.ref.node, []).append((code, node))
    return found


@rule.on(ast.ClassDef)
def function_class(code: Code, node: ast.ClassDef) -> Answer:
    bases = [base for base in node.bases if code.facts.name(base) in BASES]
    forward = methods_of(node).get("forward")
    if (
        not bases
        or forward is None
        or any(getattr(d, "id", "") in ("staticmethod", "classmethod") for d in forward.decorator_list)
    ):
        return None
    outside = [(c, n) for c, n in code.project.survey(mentions).get(node, []) if node not in set(c.ancestors(n))]
    if any(getattr(where.parent(name), "attr", "") == "apply" for where, name in outside):
        return None  # static in all but the decorator, which Python 3 does not need
    if edits := as_static(code, node, outside):
        return fixed(node, f"{MESSAGE}; it is static now, and its calls go through apply", *edits)
    members = {*methods_of(node), *(part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute))}
    if members & {"within", "__getattr__", "ctx"}:
        return review(node, f"{MESSAGE}; make forward and backward static")
    edit = code.edit.replace(bases[0], "InstanceFunction", helper=HELPER)
    return fixed(node, f"{MESSAGE}; a small base class keeps that style working", edit)


def as_static(code: Code, node: ast.ClassDef, outside: list[tuple[Code, ast.expr]]) -> list[Edit] | None:
    methods = methods_of(node)
    sites = [
        (where, call)
        for where, name in outside
        if isinstance(call := where.parent(name), ast.Call) and call.func is name
    ]
    if (
        not sites
        or len(sites) != len(outside)
        or not {"forward", "backward"} <= methods.keys() <= {"__init__", "forward", "backward"}
    ):
        return None
    if any(not isinstance(statement, ast.FunctionDef | ast.Expr) for statement in node.body) or (
        "ctx" in names_in(node) - {"self"} and first_parameter(methods["forward"]) != "ctx"
    ):
        return None
    if uses_itself(node):
        return None
    initialiser = methods.get("__init__")
    stored = stored_settings(code, initialiser) if initialiser else []
    settings = [parameter.arg for parameter in initialiser.args.args[1:]] if initialiser else []
    if (stored or settings) and code.edit.style.margin(methods["forward"].body[0]) is None:
        return None  # no line can be added to a body that follows its colon
    if stored is None or (settings and not takes_settings(methods, settings)):
        return None
    calls = [
        call_through_apply(where, call, initialiser, len(methods["forward"].args.args) - 1) for where, call in sites
    ]
    if any(call is None or "#" in call.source.read_span(call.span) for call in calls):
        return None  # rearranging a call could lose its comment
    from codemods.autograd._static_function import MakeStatic  # imports libcst, which is slow

    edits = restructure(code.source, node, lambda module: module.visit(MakeStatic(node.name, settings, stored)))
    return edits and [*edits, *filter(None, calls)]


def uses_itself(node: ast.ClassDef) -> bool:
    """Whether it calls one of its own methods, or builds or calls an instance, which a context cannot stand for."""
    instances = set(map(first_parameter, methods_of(node).values()))
    callees = (ast.unparse(part.func) for part in ast.walk(node) if isinstance(part, ast.Call))
    own = {node.name, *instances, *(f"{name}.{method}" for name in instances for method in ("forward", "backward"))}
    return not own.isdisjoint(callees)


def names_in(node: ast.AST) -> set[str]:
    return {getattr(part, "id", getattr(part, "arg", "")) for part in ast.walk(node)}


def first_parameter(method: ast.FunctionDef) -> str:
    return method.args.args[0].arg if method.args.args else ""


def stored_settings(code: Code, initialiser: ast.FunctionDef) -> list[str] | None:
    """The lines that replace an `__init__` which only stores its parameters and constants."""
    signature = initialiser.args
    lines = range(initialiser.lineno - 1, (initialiser.end_lineno or 0) + 3)
    if (
        signature.vararg
        or signature.kwarg
        or signature.kwonlyargs
        or any(line in code.source.comments for line in lines)
    ):
        return None
    stored = []
    for statement in initialiser.body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Name(owner), name)], ast.Name() | ast.Constant() as value) if (
                owner == first_parameter(initialiser)
            ):
                stored.append(f"ctx.{name} = {ast.unparse(value)}")
            case ast.Expr(ast.Call(ast.Attribute(_, "__init__"))) | ast.Pass():
                pass
            case _:
                return None
    return stored


def takes_settings(methods: dict[str, ast.FunctionDef], settings: list[str]) -> bool:
    """Whether the settings can follow the inputs of `forward`, and `backward` can be seen to answer for each."""
    forward, inputs = methods["forward"], len(methods["forward"].args.args) - 1
    if forward.args.vararg or forward.args.defaults or names_in(forward) & set(settings):
        return False
    returned = [node.value for node in ast.walk(methods["backward"]) if isinstance(node, ast.Return)]
    return all(len(value.elts) == inputs if isinstance(value, ast.Tuple) else inputs == 1 for value in returned)


def call_through_apply(code: Code, built: ast.Call, initialiser: ast.FunctionDef | None, inputs: int) -> Edit | None:
    parameters = [parameter.arg for parameter in initialiser.args.args[1:]] if initialiser else []
    called = code.parent(built)
    is_called_at_once = isinstance(called, ast.Call) and called.func is built
    if not parameters:
        may_keep_state = initialiser is not None and any(isinstance(each, ast.Assign) for each in initialiser.body)
        if not is_called_at_once and (may_keep_state or not is_only_called(code, built)):
            return None
        return code.edit.replace(built, "{function}.apply", function=built.func)
    if not isinstance(called, ast.Call) or not is_called_at_once or called.keywords or len(called.args) != inputs:
        return None
    if code.calls[built].is_opaque or code.calls[called].is_opaque or initialiser is None:
        return None
    defaults = dict(zip(reversed(parameters), reversed(initialiser.args.defaults), strict=False))
    slots: dict[str, ast.AST | str] = {f"input{at}": argument for at, argument in enumerate(called.args)}
    for at, name in enumerate(parameters):
        given = code.calls[built].arg(at, name)
        if given is None and not isinstance(defaults.get(name), ast.Constant):
            return None
        slots[f"setting{at}"] = given or ast.unparse(defaults[name])
    arguments = ", ".join(f"{{{slot}}}" for slot in slots)
    return code.edit.replace(called, f"{{function}}.apply({arguments})", function=built.func, **slots)  # type: ignore[arg-type]


def is_only_called(code: Code, built: ast.Call) -> bool:
    """Whether the variable or the attribute that keeps the instance is used for nothing else."""
    match code.parent(built):
        case ast.Assign([ast.Name() as name]):
            others = (other for other in code.project.files if other is not code.source)
            is_global, module = isinstance(code.scope(built), ast.Module), code.source.path.stem
            if is_global and any(takes(other, {name.id}, module) for other in others):
                return False
            uses: list[tuple[Code, ast.Name | ast.Attribute]] = [
                (code, each) for each in code.source.scopes.mentions(name)
            ]
        case ast.Assign([ast.Attribute(ast.Name("self"), attribute)]):
            homes = code.project.files.values()
            uses = [(home, each) for home in homes for each in home.source.named(ast.Attribute, attribute)]
        case _:
            return False
    reads = [(home, each) for home, each in uses if isinstance(each.ctx, ast.Load)]
    return bool(reads) and all(getattr(home.parent(each), "func", None) is each for home, each in reads)
