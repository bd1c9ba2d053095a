from codemods.callees import on_reaching
from codemods.defaults import write_out
from migrate.rewrite import Answer, CallSite, Code, Rule

rule = Rule(
    "distribution-validation",
    "Keep distributions from checking their arguments",
    why="""Nothing was validated, so a Bernoulli scored grey pixels and a Normal took a scale of zero. Today both
    raise.""",
    before="pixels = torch.distributions.Bernoulli(torch.rand(3))",
    after="pixels = torch.distributions.Bernoulli(torch.rand(3), validate_args=False)",
)


@on_reaching(
    rule,
    "Bernoulli", "Beta", "Binomial", "Categorical", "Dirichlet", "Exponential", "Gamma", "Geometric", "Laplace",
    "LogNormal", "Multinomial", "MultivariateNormal", "Normal", "OneHotCategorical", "Poisson", "RelaxedBernoulli",
    "RelaxedOneHotCategorical", "Uniform",
)  # fmt: skip
def distribution(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch.distributions") or call.is_opaque:
        return None  # at worst it raises
    return write_out(code, call, None, "validate_args=False", "arguments and samples were not checked, and are today")
