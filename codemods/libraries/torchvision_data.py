import ast

from codemods.stand_ins import calling, torchvision_name, torchvision_names
from migrate.differences.libraries.torchvision import FIELDS
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Project, Proposal, Rule, fixed, fixed_if, review
from migrate.rewrite.usage import definition, same

rule = Rule(
    "torchvision-behaviour",
    "Follow torchvision's MNIST, CIFAR and Normalize",
    why="""MNIST and CIFAR keep their contents in `data` and `targets`, no longer in `train_data` or `test_labels`.
    `Normalize` worked in place, paired channels with means and ignored the rest; today it copies and broadcasts.""",
    before="""
        from torchvision import datasets
        def labels(root): return datasets.CIFAR10(root).train_labels
    """,
    after="""
        from torchvision import datasets
        def labels(root): return datasets.CIFAR10(root).targets
    """,
    language="torchvision",
)

GREY, COLOUR = ("MNIST", "FashionMNIST", "EMNIST"), ("CIFAR10", "CIFAR100")
OTHER_COLOUR = ("ImageFolder", "SVHN", "STL10", "LSUN")


def subclass_around(code: Code, node: ast.expr) -> ast.ClassDef | None:
    """The subclass of a data set that `node` is the `self` of."""
    owner = next((around for around in code.ancestors(node) if isinstance(around, ast.ClassDef)), None)
    if owner is None or getattr(node, "id", "") != "self":
        return None
    return owner if any(torchvision_name(code, base) in GREY + COLOUR for base in owner.bases) else None


def is_data_set(code: Code, node: ast.expr) -> bool:
    made = definition(code, node)
    if isinstance(made, ast.Attribute) and made.attr == "dataset":
        loader = code.call(definition(code, made.value), "DataLoader")
        given = loader and loader.arg(0, "dataset")
        return isinstance(given, ast.expr) and is_data_set(code, given)
    return isinstance(made, ast.Call) and torchvision_name(code, made.func) in GREY + COLOUR


def own_fields(project: Project) -> set[str]:
    """Those of the old names that the project also gives to things of its own."""
    found = set()
    for code in project.files.values():
        for node in code.source.all(ast.Attribute):
            if node.attr in FIELDS and isinstance(node.ctx, ast.Store) and not is_data_set(code, node.value):
                if (owner := subclass_around(code, node.value)) is None or not can_be_renamed(code, owner):
                    found.add(node.attr)
        found |= {function.name for function in code.source.all(ast.FunctionDef)}
        found |= {str(text.value).lstrip("-").replace("-", "_") for text in code.source.all(ast.Constant)}
    return found & FIELDS.keys()


def can_be_renamed(code: Code, subclass: ast.ClassDef) -> bool:
    """Not if the class has `data` or `targets` already, or keeps both splits at once."""
    fields = [
        node for node in ast.walk(subclass) if isinstance(node, ast.Attribute) and subclass_around(code, node.value)
    ]
    stores = [node for node in fields if isinstance(node.ctx, ast.Store)]
    if not any(node.attr in FIELDS for node in fields) or any(node.attr in FIELDS.values() for node in stores):
        return False
    always = {node.attr for node in stores if not any(isinstance(around, ast.If) for around in code.ancestors(node))}
    splits = {node.attr.partition("_")[0] for node in stores if node.attr in FIELDS}
    return len(splits) < 2 or not always & FIELDS.keys()


@rule.on(ast.Attribute, named=FIELDS)
def field(code: Code, node: ast.Attribute) -> Answer:
    seen = " ".join(code.facts.details(node, rule.name))
    if "apart" in seen:
        return review(node, seen)
    if not seen and code.project.survey(torchvision_names).isdisjoint(GREY + COLOUR):
        return None
    message, edit = f"{node.attr} is {FIELDS[node.attr]} today", code.edit.rename(node, FIELDS[node.attr])
    if subclass := subclass_around(code, node.value):
        if can_be_renamed(code, subclass):
            return fixed(node, message, edit).tied_to(subclass)
        return review(
            subclass, "the base class keeps its contents in data and targets today; rename these fields to fit"
        )
    if is_data_set(code, node.value) or (seen and code.facts.always_relied(node, rule.name)):
        return fixed(node, message, edit)
    known = code.of(node.value)
    if not known.any(lambda value: value.is_unknown or value.kind is Kind.INSTANCE):
        return None
    if node.attr not in code.project.survey(own_fields):
        classes = (each.node for value in known if value.kind is Kind.INSTANCE for each in value.ref.lineage())
        return fixed(node, message, edit).tied_to(*classes)
    is_named_so = known.one.is_unknown and "set" in ast.unparse(node.value).lower()
    return fixed_if(False, node, message, edit) if is_named_so else None


@rule.on_call("Normalize")
def normalize(code: Code, call: CallSite) -> Answer:
    if not torchvision_name(code, call.node.func):
        return None
    seen = " ".join(code.facts.details(call.node, rule.name))
    given = [call.arg(0, "mean"), call.arg(1, "std")]
    rows = [row for row in given if isinstance(row, ast.Tuple | ast.List) and row.elts]
    lengths = {len(row.elts) for row in rows} if len(rows) == 2 else set()
    used = code.project.survey(torchvision_names)
    is_grey = not used.isdisjoint((*GREY, "Grayscale")) or code.project.survey(converts_to_grey)
    is_colour = not used.isdisjoint(COLOUR + OTHER_COLOUR)
    message = "means beyond the image's channels were ignored, and raise today"
    edits = [
        code.edit.replace(row, "[{first}]" if isinstance(row, ast.List) else "({first},)", first=row.elts[0])
        for row in rows
    ]
    is_unpaired = "paired" in seen
    are_alike = lengths == {3} and all(len({ast.dump(value) for value in row.elts}) == 1 for row in rows)
    if are_alike and ("fewer" in seen or (is_grey and not is_unpaired)) and "more" not in seen:
        return [fixed(call.node, message, *edits), *in_place(code, call)]  # one mean serves grey and colour alike
    if is_unpaired:
        return fixed(call.node, seen, calling(code, call.node.func, "torchvision_0_2_1.NormalizeChannels"))
    if lengths == {1} and is_colour and not is_grey:
        message = "with one mean, only the first channel of a colour image was normalised; today all are"
        return [review(call.node, message), *in_place(code, call)]
    if lengths == {3} and not used.isdisjoint((*GREY, "Grayscale")) and not is_colour:
        return [review(call.node, f"{message} if the images are grey", *edits), *in_place(code, call)]
    return in_place(code, call)


def converts_to_grey(project: Project) -> bool:
    return any(code.of(call.arg(0, "mode")).const == "L" for code, call in project.calls("convert"))


@rule.on_call("normalize")
def in_place(code: Code, call: CallSite) -> list[Proposal]:
    if not torchvision_name(code, call.node.func) or call.keyword("inplace") or call.is_opaque:
        return []
    seen = " ".join(code.facts.details(call.node, rule.name))
    if call.name == "normalize" and "paired" in seen:
        return [review(call.node, f"{seen}; pass one mean and one deviation for each channel")]
    applied = [call] if call.name == "normalize" else applications(code, call.node)
    is_relied_on = "in place" in seen or any(keeps_its_input(code, each) for each in applied)
    if len(call.args) > 2 + (call.name == "normalize") or not is_relied_on:
        return []
    message = "normalising changed the image in place, which this relies on, and makes a copy today"
    return [fixed(call.node, message, code.edit.add_argument(call.node, "inplace=True"))]


def applications(code: Code, transform: ast.Call) -> list[CallSite]:
    """The direct calls of a transform, in its own file."""
    parent = code.parent(transform)
    names = [transform, *(parent.targets if isinstance(parent, ast.Assign) else ())]
    return [call for call in code.calls.values() if any(same(call.node.func, name) for name in names)]


def keeps_its_input(code: Code, call: CallSite) -> bool:
    """Whether the image is used afterwards under the name that it went in by."""
    statement, image = code.statement(call.node), call.arg(0, "tensor")
    if isinstance(statement, ast.Expr) and statement.value is call.node:
        return True
    if not isinstance(image, ast.Name):
        return False
    mentions = sorted(code.source.scopes.mentions(image), key=lambda name: (name.lineno, name.col_offset))
    if any(isinstance(name.ctx, ast.Store) and code.statement(name) is statement for name in mentions):
        return False
    later = (name for name in mentions if code.source.span(name).start > code.source.span(call.node).end)
    return isinstance(getattr(next(later, None), "ctx", None), ast.Load)
