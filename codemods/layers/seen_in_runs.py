"""Differences that only a run shows, and that are reported and not rewritten."""

import ast

from migrate.rewrite import ONLY_0_3, Code, Release, Rule

module_dict_order = Rule(
    "module-dict-order",
    "Report a ModuleDict whose order changed",
    why="""A plain dict went into a `ModuleDict` sorted by key, and keeps its own order today. That changes the order
    of the parameters, and of loops over it. Sort the dict to keep the old order.""",
    before="heads = nn.ModuleDict({'value': nn.Linear(2, 1), 'policy': nn.Linear(2, 3)})",
    releases=(Release.V0_4_1,),
    needs_run=True,
)

spectral_norm_eval = Rule(
    "spectral-norm-eval",
    "Report spectral norm in evaluation after a step",
    why="""In evaluation, spectral norm reused the weight of the last training pass, even after a step. Today it uses
    the current weight.""",
    before="""
        layer = nn.utils.spectral_norm(nn.Linear(2, 2))
        layer(torch.rand(3, 2)).sum().backward()
        torch.optim.SGD(layer.parameters(), lr=1).step()
        y = layer.eval()(torch.rand(3, 2))
    """,
    releases=(Release.V0_4_1,),
    needs_run=True,
)

sample_shape = Rule(
    "sample-shape",
    "Follow a sample that had shape [1]",
    why="""A `Categorical` over one vector gave a sample of shape [1], and gives a 0-dim one today. The rules for
    scalars deal with how it is used.""",
    before="action = torch.distributions.Categorical(torch.rand(3), validate_args=False).sample()",
    releases=ONLY_0_3,
    needs_run=True,
)


@sample_shape.harmless_if
def is_followed(code: Code, node: ast.AST) -> bool:
    """The trace notes the sample as a scalar, wherever it goes."""
    return True
