import ast

from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, undecided
from migrate.rewrite.usage import definition, is_pure

rule = Rule(
    "state-dict-shape",
    "Reshape saved weights that matched only by their number of elements",
    why="""`load_state_dict` copied element by element, so a weight of another shape loaded. Today it raises. It takes
    `--run` to see the file.""",
    before="""
        layer = nn.Linear(2, 1, bias=False)
        layer.load_state_dict({'weight': torch.rand(2)})
    """,
    after="""
        layer = nn.Linear(2, 1, bias=False)
        layer.load_state_dict(shaped_for(layer, {'weight': torch.rand(2)}))
    """,
    needs_run=True,
)

HELPER = '''
def shaped_for(module, state):
    """Give each saved tensor the shape that the module has for it; PyTorch 0.3 did not mind."""
    own = module.state_dict()
    fits = [key for key in state if key in own and state[key].numel() == own[key].numel()]
    state = {**state, **{key: state[key].reshape_as(own[key]) for key in fits}}
    return {key: value.expand_as(own[key]) if key in own else value for key, value in state.items()}
'''


@rule.on_call("load_state_dict")
def load(code: Code, call: CallSite) -> Answer:
    state = call.arg(0, "state_dict")
    if state and isinstance(definition(code, state), ast.Dict) and not code.facts.ran(call.node):
        return undecided(call.node, "weights loaded if they had the right number of elements; today shapes must match")
    if state is None or call.receiver is None or not is_pure(call.receiver) or not code.relied(call.node, rule.name):
        return None
    edit = code.edit.wrap(state, "shaped_for({module}, {it})", HELPER, module=call.receiver)
    return fixed(call.node, "some of these weights have another shape than the module's", edit)
