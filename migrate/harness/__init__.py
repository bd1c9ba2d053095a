"""Runs a user's command in isolation: to trace it (`tracing`), or to compare two versions (`verification`).

Only `probe` runs inside the program's process. Nothing else here imports torch.
"""
