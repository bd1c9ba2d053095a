from codemods.callees import on_reaching
from codemods.defaults import FUNCTIONAL, write_out
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, note, review, undecided

pairwise_distance = Rule(
    "pairwise-distance",
    "Keep the shape and the dimension of pairwise distances",
    why="""0.3 returned a column, where today's vector broadcasts against other columns. 0.4 measured along dimension
    1, and today's release along the last.""",
    before="gap = F.pairwise_distance(Variable(torch.rand(4, 3)), Variable(torch.rand(4, 3)))",
    after="gap = F.pairwise_distance(Variable(torch.rand(4, 3)), Variable(torch.rand(4, 3)), keepdim=True)",
    cures_elsewhere=True,
)

cosine_eps = Rule(
    "cosine-eps",
    "Note that cosine similarity of tiny vectors changed",
    why="""`eps` bounded the product of the two norms, and today bounds each. Results differ where that product is
    below it; where a run meets that, the old formula is written out.""",
    before="alike = F.cosine_similarity(Variable(torch.rand(4, 3)), Variable(torch.rand(4, 3)))",
)


HELPER = '''
def cosine_of_product(x1, x2, dim=1, eps=1e-8):
    """Cosine similarity as in PyTorch 0.4, where eps bounds the product of the norms."""
    return (x1 * x2).sum(dim) / (x1.norm(2, dim) * x2.norm(2, dim)).clamp(min=eps)
'''


@on_reaching(pairwise_distance, "pairwise_distance", "PairwiseDistance")
def distance(code: Code, call: CallSite) -> Answer:
    if code.is_0_3:
        is_torch = call.is_from(FUNCTIONAL, "torch.nn")
        return (
            write_out(code, call, None, "keepdim=True", "distances were a column, and are a vector today")
            if is_torch
            else None
        )
    if not (call.layers or call.is_from(FUNCTIONAL)) or len(call.args) < 2 or code.call(call.args[0], "movedim"):
        return None
    known = code.of(call.args[0])
    message = "distances were measured along dimension 1, and are along the last today"
    if not known.any(lambda value: (value.rank or 0) > 2):
        return (
            None
            if known.all(lambda value: value.rank)
            else undecided(call.node, f"{message}, which differs above rank 2")
        )
    edits = [code.edit.append(side, ".movedim(1, -1)") for side in call.args[:2]]
    keeps_dim = code.of(call.node).one.rank == known.one.rank
    return review(call.node, message, *edits) if keeps_dim else fixed(call.node, message, *edits)


@cosine_eps.on_call("cosine_similarity", "CosineSimilarity")
def cosine(code: Code, call: CallSite) -> Answer:
    if code.relied(call.node, cosine_eps.name) and call.is_from(FUNCTIONAL):
        edit = code.edit.replace(call.node.func, "cosine_of_product", helper=HELPER)
        return fixed(call.node, "eps bounded the product of the two norms, and bounds each norm today", edit)
    if not call.is_from(FUNCTIONAL, "torch.nn"):
        return None
    eps = code.of(call.arg(3 if call.name.islower() else 1, "eps")).const
    if isinstance(eps, float) and eps > 1e-5:
        return review(call.node, "eps bounded the product of the two norms, and bounds each norm today")
    return note(call.node, "cosine similarity differs today for vectors whose norms multiply to less than eps")
