"""The rows of the table that have no entry."""

_SUBMODULES = """autograd backends.cudnn cuda distributed distributions multiprocessing nn nn.functional nn.init nn.parallel
nn.utils nn.utils.rnn optim optim.lr_scheduler serialization utils.data utils.data.dataloader utils.data.dataset
utils.data.distributed utils.data.sampler utils.model_zoo"""
MODULES = ("torch", *(f"torch.{name}" for name in _SUBMODULES.split()))

_LAPACK = ("btrifact", "btrisolve", "btriunpack", "gels", "gesv", "potrf", "potri", "potrs", "trtrs")
REWRITTEN_BY = {
    "linalg": tuple(f"torch*.{name}" for name in _LAPACK)
    + tuple(f"torch.autograd.Variable.{name}" for name in ("eig", "qr", "symeig")),
    "volatile": ("torch.autograd.Variable.volatile",),
    "async-keyword": ("torch.*Storage.*(async=)",),
    "changed-arguments": ("torch.typename(o=)", "torch.split(split_size=)"),
    "embedding-arguments": ("torch.nn.functional.embedding(...)",),
    "scheduler-arguments": ("torch.optim.lr_scheduler.ReduceLROnPlateau(*)",),
}
REPORTED_BY = {
    "removed-api": ("torch.*.cat", "torch.*.*s_like", "torch.*.reinforce", "torch.nn.*.use_running_stats"),
}
WITHOUT_EFFECT = {
    "the default is the same number, as a float": (
        "torch.nn.*(margin=)", "torch.nn.*(norm_type=)", "torch.*(p=)", "torch.nn.Hardtanh(m*_val=)",
        "torch.nn.RNNBase(dropout=)", "torch.nn.Softplus(*=)", "torch.optim.lr_scheduler.CosineAnnealingLR(eta_min=)",
    ),
    "None stands for the old default": (
        "torch.nn.*(size_average=)", "torch.nn.*(reduce=)", "torch.nn.functional.pad(value=)", "torch*.load(pickle_module=)",
        "torch.autograd.grad(allow_unused=)", "torch.utils.data.*DataLoader(collate_fn=)", "torch.utils.data.*DataLoader(shuffle=)",
        "torch.distributed.*(group=)", "torch.distributed.init_process_group(init_method=)",
    ),
    "the default has another spelling": (
        "torch.cuda.*et_rng_state(device=)", "torch.cuda.Stream(device=)", "torch.distributed.*reduce(op=)",
    ),
    "it followed whether the gradient is volatile, which the rules on gradients deal with": ("torch.*(create_graph=)",),
    "a Variable is a tensor today, which has this": ("torch.autograd.Variable.*",),
    "the argument had to be given, and has a default today": ("torch.optim.SGD(lr=)",),
    "only the name of the argument at that position changed": ("torch.nn.ParameterList(...)",),
}  # fmt: skip
