import ast
from dataclasses import replace

from codemods.registered import follow_registry
from codemods.stand_ins import holds, torchvision_name, torchvision_names, was_seen
from migrate.differences.libraries.torchvision import COCO_ORDER, EMPTY_CLASSES, IMGS, MNIST_FOLDER, OTHER_FILES
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, note, review

rule = Rule(
    "torchvision-folders",
    "Keep the items that torchvision's data sets find on disk",
    why="""In 0.2.0 an `ImageFolder` took its items from `imgs`; today assigning to that changes nothing, so held-out
    images are trained on. A folder without images raises today, and `IMG_EXTENSIONS` is a longer tuple. MNIST's files
    belong in `MNIST/raw` under the root, and COCO's images are sorted.""",
    before="""
        from torchvision import datasets
        def first_hundred(root):
            data = datasets.ImageFolder(root)
            data.imgs = data.imgs[:100]
            return data
    """,
    after="""
        from torchvision import datasets
        def first_hundred(root):
            data = datasets.ImageFolder(root)
            data.imgs = data.imgs[:100]
            data.samples = data.imgs
            return data
    """,
    language="torchvision",
)

follow_registry(rule)

MNISTS = ("MNIST", "FashionMNIST", "EMNIST")
LAYOUT = ("urls", "raw_folder", "processed_folder")


def inherits(code: Code, node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.ClassDef) and any(torchvision_name(code, base) in names for base in node.bases)


def uses_samples(project: Project) -> bool:
    return any(code.source.named(ast.Attribute, "samples") for code in project.files.values())


def may_be_an_image_folder(code: Code, node: ast.expr) -> bool:
    known = code.of(node)
    lineages = (value.ref.lineage() for value in known if value.kind is Kind.INSTANCE)
    bases = (base for lineage in lineages for each in lineage for base in each.node.bases)
    is_foreign = known.any(lambda value: value.is_unknown or value.kind is Kind.OBJECT)
    return is_foreign or any(torchvision_name(code, base) == "ImageFolder" for base in bases)


@rule.on(ast.Attribute, named=["imgs"])
def items(code: Code, node: ast.Attribute) -> Answer:
    if not isinstance(node.ctx, ast.Store) or not holds(code, IMGS):
        return None
    statement = code.statement(node)
    if not any(was_seen(code, each, IMGS) for each in (node, statement)):
        if "ImageFolder" not in code.project.survey(torchvision_names) or not may_be_an_image_folder(code, node.value):
            return None
    holder = ast.unparse(node.value)
    if any(isinstance(each, ast.Call) for each in ast.walk(node)) or not isinstance(
        statement, ast.Assign | ast.AugAssign
    ):
        return review(node, f"{IMGS.name}; set both")
    line = f"{holder}.samples = {holder}.imgs".replace("{", "{{").replace("}", "}}")
    proposal = fixed(statement, IMGS.name, code.edit.insert_after(statement, line)).either_way()
    return proposal.held_back("the project uses samples too") if code.project.survey(uses_samples) else proposal


@rule.on(ast.Attribute, ast.Name, only=lambda known: known.name == "torchvision.datasets.folder.IMG_EXTENSIONS")
def extensions(code: Code, node: ast.expr) -> Answer:
    message, parent = "IMG_EXTENSIONS was a list, and is a tuple today", code.parent(node)
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add):
        return fixed(node, message, code.edit.wrap(node, "list({it})"))
    is_method = isinstance(parent, ast.Attribute) and parent.attr in ("append", "extend", "insert", "remove")
    statement = code.statement(node)
    if not is_method and not (isinstance(statement, ast.AugAssign) and statement.target is node):
        return None
    # ImageFolder reads the module's variable, so that must become the list.
    bound = "" if isinstance(node, ast.Attribute) else f"{ast.unparse(node)} = "
    variable = "torchvision.datasets.folder.IMG_EXTENSIONS" if bound else ast.unparse(node)
    edit = code.edit.insert_before(statement, f"{bound}{variable} = list({variable})")
    if edit is None or (bound and not isinstance(code.scope(node), ast.Module)):
        return review(node, f"{message}; assign a list to it in torchvision.datasets.folder first")
    needs = ("import torchvision",) if bound and not code.edit.style.imports("torchvision") else ()
    return fixed(node, message, replace(edit, needs=needs))


@rule.on_relied(ast.Call)
def empty_class(code: Code, node: ast.Call) -> Answer:
    if not was_seen(code, node, EMPTY_CLASSES):
        return None
    edit = code.edit.add_argument(node, "allow_empty=True")
    return [
        fixed(node, EMPTY_CLASSES.name, edit),
        *[review(node, OTHER_FILES.name)] * was_seen(code, node, OTHER_FILES),
    ]


@rule.on_call(*MNISTS, "CocoCaptions", "CocoDetection")
def on_disk(code: Code, call: CallSite) -> Answer:
    if not torchvision_name(code, call.node.func) or code.facts.ran(call.node):
        return None
    return note(call.node, MNIST_FOLDER.name if call.name in MNISTS else COCO_ORDER.name)


@rule.on(ast.ClassDef)
def own_mnist(code: Code, node: ast.ClassDef) -> Answer:
    if not inherits(code, node, *MNISTS):
        return None
    mentioned = {getattr(each, "attr", getattr(each, "id", "")) for each in ast.walk(node)}
    if used := [name for name in LAYOUT if name in mentioned]:
        message = (
            "MNIST downloads from mirrors and resources today, and its folders are whole paths with the class's name"
        )
        return review(node, f"{message}; check this class's {' and '.join(used)}")
    return None
