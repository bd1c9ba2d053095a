import ast

from codemods.ordering import start_of
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import assigned_value, is_pure, same, variable_of, without_data

rule = Rule(
    "data-resize",
    "Assign back a tensor that is reshaped through .data",
    why="""`x.data` was the Variable's own tensor, so resizing it resized `x`. Today `.data` is a fresh view, and `x`
    keeps its shape with no error. Nor does reshaping a tensor still reshape a Variable that wraps it.""",
    before="""
        holder, batch = Variable(torch.zeros(4, 3)), torch.rand(2, 3)
        holder.data.resize_(batch.size()).copy_(batch)
    """,
    after="""
        holder, batch = Variable(torch.zeros(4, 3)), torch.rand(2, 3)
        holder.data = holder.data.resize_(batch.size()).copy_(batch)
    """,
)


@rule.on_call("resize_", "resize_as_", "set_", "squeeze_", "unsqueeze_", "transpose_", "t_")
def reshape(code: Code, call: CallSite) -> Answer:
    known, data = code.tensor(call), call.receiver
    if not known or data is None or not call.is_method:
        return None
    if isinstance(data, ast.Name):
        return wrapped_earlier(code, call, data)
    variable = without_data(data)
    if variable is data or not is_pure(variable) or not code.of(variable).all(lambda v: v.is_tensor or v.is_unknown):
        return None
    chain = call.node
    while (following := code.call_on(chain)) and following.name.endswith("_"):
        chain = following.node
    statement = code.parent(chain)
    if isinstance(statement, ast.Assign) and any(same(without_data(target), variable) for target in statement.targets):
        return None
    message = f"{call.name} through .data reshaped {code.text(variable)} itself, and no longer does"
    if isinstance(statement, ast.Expr):
        return fixed(call.node, message, code.edit.assign_to(data, statement))
    return review(call.node, f"{message}; if it is used again, assign the result to its .data")


def wrapped_earlier(code: Code, call: CallSite, tensor: ast.Name) -> Answer:
    if code.of(tensor).any(lambda value: value.has(Mark.VARIABLE)) and code.is_0_3:
        return None
    loops = {node for node in code.ancestors(call.node) if isinstance(node, ast.For | ast.While)}
    for mention in code.source.scopes.mentions(tensor):
        wrapper = code.call(code.parent(mention), "Variable")
        holder = wrapper and variable_of(code, wrapper.node)
        if not holder or holder.id == tensor.id or start_of(mention) >= start_of(tensor):
            continue
        rewrapped = [name for name in code.source.scopes.mentions(holder) if assigned_value(code, name)]
        if len(rewrapped) == 1 and not loops & set(code.ancestors(mention)):
            message = f"this also reshaped {holder.id}, which wraps {tensor.id}; today it does not"
            return review(call.node, f"{message}. Assign {holder.id}.data = {tensor.id} afterwards")
    return None
