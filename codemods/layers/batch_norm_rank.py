from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, review, undecided

rule = Rule(
    "batch-norm-rank",
    "Use the batch-norm class that fits its input",
    why="0.3 did not check the rank of a batch norm's input, so `BatchNorm2d` worked on vectors. Today it raises.",
    before="head = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm2d(3))",
    after="head = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3))",
    releases=ONLY_0_3,
    cures_elsewhere=True,
)

FOR_RANK = {2: "BatchNorm1d", 3: "BatchNorm1d", 4: "BatchNorm2d", 5: "BatchNorm3d"}


@rule.on_call(*dict.fromkeys(FOR_RANK.values()))
def batch_norm(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.nn"):
        return None
    fitting = {FOR_RANK[value.rank] for value in code.facts.layer_input(call.node) if value.rank in FOR_RANK}
    if not fitting and (sequence := code.call(code.parent(call.node), "Sequential")) and call.node in sequence.args[1:]:
        follows_linear = code.call(sequence.args[sequence.args.index(call.node) - 1], "Linear")
        fitting = {"BatchNorm1d"} if follows_linear else set()
    if not fitting:
        return undecided(call.node, f"{call.name} took an input of any rank, and checks it today")
    if fitting == {call.name}:
        return None
    message = f"{call.name} now refuses the rank of its input"
    if len(fitting) > 1:
        return review(call.node, f"{message}, which varies")
    return fixed(call.node, message, code.edit.rename_function(call.node.func, f"torch.nn.{fitting.pop()}"))
