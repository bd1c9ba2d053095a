"""Runs a user's command in isolation: to trace it (`tracing`), or to compare two versions (`verification`).

    what to run     sides, edits, rewording, releases, commands, devices
    one run         runs > isolation > scratch, redirection, process; `probe` writes what `records` reads
    two runs        comparison > pairing, alignment, values (tensors); printed, tokens (text); written (files)
    the decision    judge > endings, caveats, diagnosis, history; hazards; all of it ends in a `verdict`

Only `probe` runs inside the program's process. Nothing else here imports torch.
"""
