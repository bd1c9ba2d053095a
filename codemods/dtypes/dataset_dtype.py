from migrate.facts import DType
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "dataset-dtype",
    "Keep the dtype in which a vector came out of a DataLoader",
    why="""The elements of a vector were Python numbers, which a `DataLoader` put together as float64 or int64. Today
    the batch keeps the vector's own dtype.""",
    before="pairs = torch.utils.data.TensorDataset(torch.rand(4, 2), torch.rand(4))",
    after="pairs = torch.utils.data.TensorDataset(torch.rand(4, 2), torch.rand(4).double())",
    releases=ONLY_0_3,
)

WIDENED = {DType.FLOAT: "double", DType.INT: "long", DType.BYTE: "long", DType.MASK: "long"}


@rule.on_call("TensorDataset")
def dataset(code: Code, call: CallSite) -> Answer:
    proposals = []
    for column in call.args if call.is_from("torch.utils.data") else ():
        known = code.of(column).one
        if known.is_tensor and known.rank == 1 and known.dtype in WIDENED and not code.call(column, "double"):
            cast = WIDENED[known.dtype]
            proposals.append(
                fixed(column, f"batches of this vector were {cast}", code.edit.append(column, f".{cast}()"))
            )
    return proposals
