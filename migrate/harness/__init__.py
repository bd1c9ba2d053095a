"""Runs a user's commands in isolation: to trace them (`tracing`), to try the result (`trial`), or to compare two
versions (`verification`).

    what to run     sides, edits, rewording, releases, commands, devices, limits
    where           workspace > watchdog; scratch; confinement
    one run         runs > isolation > redirection, process, outcome; `probe` writes what `records` reads
    two runs        comparison > pairing, alignment, values (tensors); printed, tokens (text); written (files)
    the decision    matrix > judge > endings, caveats, diagnosis, history; hazards; all of it ends in a `verdict`

Only `probe` runs inside the program's process. Nothing else here imports torch.
"""
