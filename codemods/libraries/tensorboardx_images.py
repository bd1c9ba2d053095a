import ast

from codemods.provenance import is_member_from
from codemods.stand_ins import with_helper
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import definition

rule = Rule(
    "tensorboardx",
    "Give `add_image` its channels first",
    why="tensorboardX 1.2 took an array as H x W x C, and a tensor as H x W or as a batch too. Today it takes C x H x W.",
    before="""
        import tensorboardX
        def log(writer, picture): writer.add_image('a', picture)
    """,
    after="def log(writer, picture): writer.add_image('a', channels_first(picture))",
)


@rule.on_call("add_image")
def add_image(code: Code, call: CallSite) -> Answer:
    image, method = call.arg(1, "img_tensor"), call.node.func
    if image is None or call.keyword("dataformats") or not isinstance(method, ast.Attribute):
        return None
    if not code.relied(call.node, rule.name):
        is_right = code.of(image).all(lambda value: value.is_tensor and value.rank == 3)
        is_right |= code.call(definition(code, image), "make_grid") is not None
        if is_right or code.facts.ran(call.node) or not is_member_from(code, method, "tensorboardX"):
            return None
    edit = with_helper(code.edit.wrap(image, "channels_first({it})"), "tensorboardx.channels_first")
    return fixed(call.node, "add_image takes only C x H x W today", edit).either_way()
