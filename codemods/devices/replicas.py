import ast

from codemods.stand_ins import with_helper
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed

rule = Rule(
    "replica-parameters",
    "List a module's parameters in the copies that DataParallel makes",
    why="""On several GPUs, `DataParallel` runs `forward` on copies of the module. They had parameters, and today they
    list none: `next(self.parameters())` raises `StopIteration`, and a sum over them is silently 0.""",
    before="""
        class Net(nn.Linear):
            def forward(self, x):
                return x.type_as(next(self.parameters()))

        net = nn.DataParallel(Net(2, 2))
    """,
    after="""
        class Net(nn.Linear):
            def forward(self, x):
                return x.type_as(next(replica_parameters(self)))

        net = nn.DataParallel(Net(2, 2))
    """,
)


@rule.on_call("parameters", "named_parameters")
def parameters(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.is_ours or call.args or call.node.keywords or call.receiver is None:
        return None
    if code.scope(call.node) not in code.project.survey(_run_on_replicas) and not code.relied(call.node, rule.name):
        return None
    helper = f"replica_{call.name}"
    edit = with_helper(code.edit.replace(call.node, helper + "({module})", module=call.receiver), f"devices.{helper}")
    return fixed(call.node, f"a replica that DataParallel makes has no {call.name}() today", edit).either_way()


def _run_on_replicas(project: Project) -> set[ast.AST]:
    """Every `forward` and what it calls, since any module can be a part of the one that is replicated."""
    if not any(project.calls("DataParallel", "DistributedDataParallel", "data_parallel", "replicate")):
        return set()
    found: set[ast.AST] = set()
    for code in project.files.values():
        members = (member for owner in code.source.all(ast.ClassDef) for member in owner.body)
        for forward in (member for member in members if getattr(member, "name", "") == "forward"):
            inside = list(ast.walk(forward))
            found.update(inside, *(project.functions_reached(node) for node in inside if code.facts.is_ours(node)))
    return found
