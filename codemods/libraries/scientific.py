import ast

from codemods.registered import follow_registry
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

scipy = Rule(
    "scipy",
    "Keep what SciPy 1.1 did",
    why="`stats.mode` kept the axis that it reduced, and a sparse matrix had the attribute `A`.",
    before="""
        from scipy import stats
        commonest = stats.mode([1, 1, 2])
    """,
    after="commonest = stats.mode([1, 1, 2], keepdims=True)",
)
follow_registry(scipy)

scikit_learn = Rule(
    "scikit-learn",
    "Keep the defaults and the folds of scikit-learn 0.19",
    why="""Many defaults changed silently, such as the number of folds and of trees, and how mutual information is
    normalised. `StratifiedKFold` makes other folds today, and most options must be passed by name.""",
    before="""
        from sklearn.model_selection import KFold
        folds = KFold()
    """,
    after="folds = KFold(n_splits=3)",
)
follow_registry(scikit_learn)


@scipy.on_relied(ast.Attribute)
def dense(code: Code, node: ast.Attribute) -> Answer:
    if node.attr != "A" or not code.facts.always_relied(node, scipy.name):
        return None
    return fixed(node, "a sparse matrix has no A today", code.edit.replace(node, "{it}.toarray()", it=node.value))


@scikit_learn.on_call("LogisticRegression")
def solver(code: Code, call: CallSite) -> Answer:
    if not call.is_from("sklearn.linear_model") or call.keyword("solver"):
        return None
    message = "the solver was liblinear, with a model for each class. For more than two classes, that needs"
    message += " OneVsRestClassifier around it today"
    return review(call.node, message, code.edit.add_argument(call.node, "solver='liblinear'"))
