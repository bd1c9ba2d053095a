from codemods.optimisers.scheduler_kinds import BY_EPOCH, schedule_of
from codemods.optimisers.scheduler_loops import SET_EPOCH, EpochLoop
from codemods.stand_ins import calling
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "scheduler-epoch",
    "Step a scheduler without giving it the epoch",
    why="""`scheduler.step(epoch)` is deprecated. Where it counts the rounds of a loop from 0, a plain `step()` at the
    end of the loop gives the same rates. Elsewhere, as after resuming, a helper sets them from the epoch.""",
    before="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        for epoch in range(4):
            scheduler.step(epoch)
            optimizer.step()
    """,
    after="""
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), lr=0.1)
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
        for epoch in range(4):
            optimizer.step()
            scheduler.step()
    """,
    tidies=True,
)

MESSAGE = "giving step() its epoch is deprecated"


@rule.on_call("step")
def step(code: Code, call: CallSite) -> Answer:
    known, epoch = code.of(call.receiver), call.arg(0, "epoch")
    if epoch is None or call.receiver is None or known.is_assumed:
        return None
    if not known.all(lambda value: value.kind is Kind.OBJECT and schedule_of(value) in BY_EPOCH):
        return None
    if (loop := EpochLoop.of(code, call)) and (edits := loop.natural_edits()):
        return fixed(call.node, MESSAGE, *edits)
    if code.of(epoch).any(lambda value: value.kind is Kind.NONE):
        return None
    return fixed(
        call.node, MESSAGE, calling(code, call.node, SET_EPOCH, "({it}, {epoch})", it=call.receiver, epoch=epoch)
    )
