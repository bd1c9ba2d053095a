import ast

from codemods.importing import is_unused, listed_part
from codemods.registered import follow_registry
from migrate.rewrite import ALWAYS, Answer, Code, Project, Rule, fixed, is_ignored, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "dead-import",
    "Replace or report what other libraries have removed",
    why="""The image functions of `scipy.misc` are written into the project, with their scaling, and what SciPy and
    scikit-learn moved is imported from its new place. torchtext's `Field` API is reported once, since no edit gives the
    same results. An import that nothing uses is dropped.""",
    before="""
        def fields():
            from torchtext import data
            return data.Field(lower=True)
    """,
    releases=ALWAYS,
)
follow_registry(rule)

TEXT = "torchtext's Field, Dataset and Iterator API is gone, and torchtext itself is no longer released for new torch"
TEXT += "; write a torch.utils.data.Dataset with a collate_fn"
CAUSES = {
    **{
        f"torchtext.data.{name}": TEXT
        for name in (
            "Field", "RawField", "LabelField", "NestedField", "ReversibleField", "SubwordField", "Dataset",
            "TabularDataset", "Example", "Batch", "Iterator", "BucketIterator", "BPTTIterator", "Pipeline", "field",
            "dataset", "example", "iterator", "batch",
        )
    },
    **{f"torchtext.datasets.{name}": TEXT for name in ("TranslationDataset", "LanguageModelingDataset", "SST", "TREC", "SNLI")},
    "torchtext.legacy": TEXT,
    "torchtext.vocab.load_word_vectors": TEXT,
}  # fmt: skip
LIBRARIES = tuple({name.partition(".")[0] for name in CAUSES})

Import = ast.Import | ast.ImportFrom


def causes_of(node: Import) -> list[str]:
    prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return [found for alias in node.names if (found := CAUSES.get(listed_part(prefix + alias.name, CAUSES)))]


def is_needless(code: Code, node: Import) -> bool:
    return len(causes_of(node)) == len(node.names) and is_unused(code, node)


def places(project: Project) -> dict[str, list[tuple[Code, ast.AST]]]:
    found: dict[str, list[tuple[Code, ast.AST]]] = {}
    for code in project.files.values():
        if not any(library in code.source.text for library in LIBRARIES):
            continue
        statements: list[Import] = [*code.source.all(ast.Import), *code.source.all(ast.ImportFrom)]
        here: list[tuple[ast.stmt | ast.expr, str | None]] = [
            (node, why) for node in statements for why in causes_of(node) if not is_needless(code, node)
        ]
        here += [(node, CAUSES.get(code.facts.name(node) or "")) for node in code.source.all(ast.Attribute)]
        for node, why in sorted(here, key=lambda pair: pair[0].lineno):
            if why and not is_guarded(code.source, node) and not is_ignored(code, rule, node):
                found.setdefault(why, []).append((code, node))
    return found


@rule.on(ast.Import, ast.ImportFrom)
@rule.on(ast.Attribute, only=lambda known: known.name in CAUSES)
def dead(code: Code, node: Import | ast.Attribute) -> Answer:
    if not isinstance(node, ast.Attribute) and is_needless(code, node):
        if not is_guarded(code.source, node):
            return fixed(node, "this cannot be imported today, and nothing uses it", code.edit.delete(node))
    for why, everywhere in code.project.survey(places).items():
        if everywhere[0][1] is node:
            others = dict.fromkeys(other.source.path.name for other, _ in everywhere if other is not code)
            return review(node, why + f". Also in {', '.join(others)}" * bool(others))
    return None
