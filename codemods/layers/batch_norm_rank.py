import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, review, undecided

rule = Rule(
    "batch-norm-rank",
    "Use the batch-norm class that fits its input",
    why="""0.3 did not check the rank of a norm's input, so `BatchNorm2d` worked on vectors. Today it raises, and an
    instance norm takes an input with a dimension too few for one sample.""",
    before="head = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm2d(3))",
    after="head = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3))",
    releases=ONLY_0_3,
    cures_elsewhere=True,
)

FOR_RANK = {2: "1d", 3: "1d", 4: "2d", 5: "3d"}
BASE = "torch.nn.modules.batchnorm._BatchNorm"


@rule.on_call(*(f"{kind}Norm{rank}d" for kind in ("Batch", "Instance") for rank in (1, 2, 3)))
def batch_norm(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.nn"):
        return None
    kind = call.name[:-2]
    fitting = {kind + FOR_RANK[value.rank] for value in code.facts.layer_input(call.node) if value.rank in FOR_RANK}
    if not fitting and (sequence := code.call(code.parent(call.node), "Sequential")) and call.node in sequence.args[1:]:
        follows_linear = code.call(sequence.args[sequence.args.index(call.node) - 1], "Linear")
        fitting = {f"{kind}1d"} if follows_linear else set()
    if not fitting:
        return undecided(call.node, f"{call.name} took an input of any rank, and checks it today")
    if fitting == {call.name}:
        return None
    message = f"{call.name} no longer fits the rank of its input"
    if len(fitting) > 1:
        return review(call.node, f"{message}, which varies")
    return fixed(call.node, message, code.edit.rename_function(call.node.func, f"torch.nn.{fitting.pop()}"))


@rule.on(ast.ClassDef)
def without_a_check(code: Code, node: ast.ClassDef) -> Answer:
    if BASE not in map(code.facts.name, node.bases[:1]):
        return None
    methods = {member.name: member for member in node.body if isinstance(member, ast.FunctionDef)}
    uses_its_base = "forward" not in methods or any(
        getattr(part, "attr", "") == "forward" for part in ast.walk(methods["forward"])
    )
    if "_check_input_dim" in methods or not uses_its_base:
        return None
    message, style = "a subclass of _BatchNorm must define _check_input_dim today", code.edit.style
    if (margin := style.margin(node.body[-1])) is None:
        return review(node, message)
    method = f"def _check_input_dim(self, input):{style.newline}{margin}{style.indent}pass"
    return fixed(node, message, code.edit.insert_after(node.body[-1], method, blank_line=True))
