"""What a fresh run starts from."""

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, note

initial_weights = Rule(
    "initial-weights",
    "Note layers that start from other weights",
    why="""The scale of batch norm started uniform in [0, 1), and starts at 1 today. Grouped and transposed
    convolutions start within other bounds. Loaded weights are not affected; training from scratch takes another
    course.""",
    before="norm = nn.BatchNorm2d(8)",
    judges_the_run=True,
)

random_streams = Rule(
    "random-streams",
    "Note that a seed gives other random numbers",
    why="""`randn`, `bernoulli`, dropout and shuffling draw differently from the same seed, so a seeded run is
    repeatable but is not the old run.""",
    before="torch.manual_seed(0)",
    judges_the_run=True,
)

instance_norm_stats = Rule(
    "instance-norm-stats",
    "Note that instance norm no longer saves statistics",
    why="""In 0.3 instance norm kept running statistics, which it never used by default. Today it has none, so they
    are unexpected keys in an old checkpoint.""",
    before="norm = nn.InstanceNorm2d(8)",
    releases=ONLY_0_3,
    judges_the_run=True,
)


@initial_weights.on_call("BatchNorm1d", "BatchNorm2d", "BatchNorm3d")
def batch_norm(_: Code, call: CallSite) -> Answer:
    message = "batch norm's scale started uniform in [0, 1) and starts at 1 today; nn.init.uniform_(layer.weight) restores that"
    return note(call.node, message) if call.is_from("torch.nn") else None


@initial_weights.on_call(*(f"Conv{kind}{rank}d" for kind in ("", "Transpose") for rank in (1, 2, 3)))
def convolution(code: Code, call: CallSite) -> Answer:
    groups = call.arg(6, "groups")
    if call.is_from("torch.nn") and ("Transpose" in call.name or (groups and code.of(groups).const != 1)):
        return note(call.node, "grouped and transposed convolutions start from other random weights today")
    return None


@random_streams.on_call("manual_seed")
def seed(_: Code, call: CallSite) -> Answer:
    return note(call.node, "the same seed gives other random numbers today") if call.is_from("torch") else None


@instance_norm_stats.on_call("InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d")
def instance_norm(_: Code, call: CallSite) -> Answer:
    message = "instance norm has no running_mean and running_var today; drop those keys when loading a 0.3 checkpoint"
    return note(call.node, message) if call.is_from("torch.nn") else None
