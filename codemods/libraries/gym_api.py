import ast

from codemods.provenance import imported_packages
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, is_ignored, review

rule = Rule(
    "gym",
    "Report the calls that gym 0.26 and Gymnasium changed, once in a project",
    why="""`reset` gives a pair today, `step` gives five values, and `seed` is gone. The environments themselves were
    revised too, so no edit keeps the old rewards. Installing the project's own version of gym does.""",
    before="""
        def play(env):
            import gym
            state, reward, done, info = env.step(0)
    """,
)

CHANGES = {
    "step": "step gives five values, with done split into terminated and truncated",
    "reset": "reset gives (observation, info)",
    "seed": "seed is gone, in favour of reset(seed=...)",
    "Monitor": "wrappers.Monitor is gone",
}


def is_old_call(code: Code, call: CallSite) -> bool:
    if call.name == "Monitor":
        return (call.library or "").startswith("gym.")
    if not call.is_method or not call.receiver:
        return False
    if call.name == "step":
        statement = code.parent(call.node)
        return isinstance(statement, ast.Assign) and len(getattr(statement.targets[0], "elts", ())) == 4
    return not call.is_ours and "env" in ast.unparse(call.receiver).lower()


def old_calls(project: Project) -> list[CallSite]:
    if "gym" not in project.survey(imported_packages):
        return []
    calls = project.calls(*CHANGES)
    return [call for code, call in calls if is_old_call(code, call) and not is_ignored(code, rule, call.node)]


@rule.on_call(*CHANGES)
def changed(code: Code, call: CallSite) -> Answer:
    calls = code.project.survey(old_calls)
    if not calls or calls[0].node is not call.node:
        return None
    changes = "; ".join(dict.fromkeys(CHANGES[each.name] for each in calls))
    return review(
        call.node, f"from gym 0.26 on, {changes}. Keep the gym that the project was written for, or port these"
    )
