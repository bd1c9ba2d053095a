"""What a fresh run starts from."""

import ast
import re

from codemods.searching import is_named_in, may_be_loaded
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Project, Rule, fixed, note
from migrate.rewrite.usage import definition, is_pure

random_streams = Rule(
    "random-streams",
    "Note that a seed gives other random numbers",
    why="""`randn`, `bernoulli`, dropout and shuffling draw differently from the same seed, so a seeded run is
    repeatable but is not the old run.""",
    before="torch.manual_seed(0)",
    is_only_noted=True,
)

instance_norm_stats = Rule(
    "instance-norm-stats",
    "Load checkpoints that hold instance norm's statistics",
    why="""In 0.3 instance norm kept running statistics, which it never used by default. Today it has none, so they
    are unexpected keys in an old checkpoint, and are dropped as it is loaded.""",
    before="""
        norm = nn.InstanceNorm2d(8)
        def restore(state): norm.load_state_dict(state)
    """,
    after="""
        norm = nn.InstanceNorm2d(8)
        def restore(state): norm.load_state_dict(without_unused_stats(norm, state))
    """,
    releases=ONLY_0_3,
)


@random_streams.on_call("manual_seed")
def seed(_: Code, call: CallSite) -> Answer:
    return note(call.node, "the same seed gives other random numbers today") if call.is_from("torch") else None


@instance_norm_stats.on_call("InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d")
def instance_norm(code: Code, call: CallSite) -> Answer:
    if any(load_old_stats(*each) for each in code.project.calls("load_state_dict")):
        return None  # they are dropped there
    message = "instance norm has no running_mean and running_var today; drop those keys when loading a 0.3 checkpoint"
    return note(call.node, message) if call.is_from("torch.nn") else None


WITHOUT_STATS = '''
def without_unused_stats(module, state):
    """PyTorch 0.3 saved running statistics for instance norm, which has none today."""
    plain = str.maketrans('', '', '._')  # a layer that was named norm.1 is norm1 today
    own = {key.translate(plain) for key in module.state_dict()}
    stats = ('running_mean', 'running_var')
    return {key: value for key, value in state.items() if key.translate(plain) in own or not key.endswith(stats)}
'''


def has_instance_norm(project: Project) -> bool:
    return is_named_in(project, "InstanceNorm") or may_be_loaded(project, "InstanceNorm")


@instance_norm_stats.on_call("load_state_dict")
def load_old_stats(code: Code, call: CallSite) -> Answer:
    state, module = call.arg(0, "state_dict"), call.receiver
    if state is None or module is None or call.is_ours or not is_pure(module):
        return None
    if not code.project.survey(has_instance_norm) or code.call(definition(code, state), "state_dict"):
        return None
    if "without_unused_stats" in ast.unparse(state) or re.search(
        "optim|opt$|sched", ast.unparse(module), re.IGNORECASE
    ):
        return None
    if code.of(module).any(lambda value: str(value.const).startswith("torch.optim.")):
        return None
    edit = code.edit.wrap(state, "without_unused_stats({module}, {it})", WITHOUT_STATS, module=module)
    return fixed(call.node, "a 0.3 checkpoint holds statistics of instance norm, which are unexpected keys today", edit)


@instance_norm_stats.harmless_if
def stays_within_the_run(code: Code, node: ast.AST) -> bool:
    """A state that is made today has no such keys."""
    if code.call(code.parent(node), "zip", "enumerate", "list", "len"):
        return False
    load = code.call(node, "load_state_dict")
    state = load and load.arg(0, "state_dict")
    return code.call(definition(code, state) if state else node, "state_dict") is not None
