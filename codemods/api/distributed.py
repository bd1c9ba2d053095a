import ast

from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "distributed",
    "Keep a program starting under torch.distributed",
    why="""`torch.distributed.launch` passed `--local_rank` to each process, and passes `--local-rank` today. The `tcp`
    backend is gone, and `gloo` does its work.""",
    before="""
        import argparse
        argparse.ArgumentParser().add_argument('--local_rank', type=int)
    """,
    after="""
        import argparse
        argparse.ArgumentParser().add_argument('--local_rank', '--local-rank', type=int)
    """,
    releases=ALWAYS,
)

OLD, NEW = "--local_rank", "--local-rank"


@rule.on_call("add_argument", "add_option", "option")
def local_rank(code: Code, call: CallSite) -> Answer:
    option = next((argument for argument in call.args if code.of(argument).const == OLD), None)
    if option is None or call.is_ours or any(node.value == NEW for node in code.source.all(ast.Constant)):
        return None
    # It goes after the old spelling, since the first names the result.
    edit = code.edit.add_positional(call.node, f"'{NEW}'")
    return fixed(call.node, f"torch.distributed.launch passes {NEW} today", edit).either_way()


@rule.on_call("init_process_group")
def tcp_backend(code: Code, call: CallSite) -> Answer:
    backend = call.arg(0, "backend")
    if backend is None or not call.is_from("torch.distributed"):
        return None
    if isinstance(backend, ast.Constant) and backend.value == "tcp":
        edit = code.edit.replace(backend, "'gloo'")
    elif code.of(backend).any(lambda value: value.const == "tcp") or code.relied(call.node, rule.name):
        edit = code.edit.append(backend, ".replace('tcp', 'gloo')")
    else:
        return None
    return fixed(call.node, "the backend tcp is gone, and gloo does its work", edit)
