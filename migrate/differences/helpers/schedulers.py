"""Learning-rate schedules that follow from the epoch alone."""


def set_epoch(scheduler, epoch):
    """Set the rates from the epoch alone, as step(epoch) did in PyTorch 0.4."""
    scheduler.last_epoch = epoch
    if hasattr(scheduler, "lr_lambdas"):
        rates = [base * factor(epoch) for base, factor in zip(scheduler.base_lrs, scheduler.lr_lambdas)]
    else:
        rates = getattr(scheduler, "_get_closed_form_lr", scheduler.get_lr)()
    for group, rate in zip(scheduler.optimizer.param_groups, rates):
        group["lr"] = rate
    scheduler._last_lr = rates


def before_first_epoch(scheduler):
    """Let the first step() begin epoch 0, as it did in PyTorch 0.4."""
    scheduler.last_epoch -= 1
    return scheduler


def with_old_start(scheduler):
    """Set the rate from the epoch alone, and let the first step() begin that epoch, as in PyTorch 0.4."""
    if hasattr(scheduler, "base_lrs"):  # ReduceLROnPlateau has none
        set_epoch(scheduler, scheduler.last_epoch)
        scheduler.last_epoch -= 1
    return scheduler
