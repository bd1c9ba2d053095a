from typing import Any

from ..entry import ChangedDefault, Entry, Library, MovedArguments, Renamed, RenamedKeyword, Replaced, ReportedBehaviour

NOTES = "https://scikit-learn.org/stable/whats_new/v{}.html"
DATA = """import numpy as np
X = np.random.RandomState(0).randn(12, 2) * 3
y, guess = np.array([0, 1, 1, 0, 1, 2, 2, 1, 0, 1, 2, 1]), np.array([0, 1, 0, 0, 1, 2, 1, 1, 0, 2, 2, 1])
"""
RIDGE = "from sklearn.linear_model import Ridge\n"
FOLDS = "[[part.tolist() for part in fold] for fold in {}]"
AVERAGED = ("labels", "pos_label", "average", "sample_weight")
# The keyword, its old position and value, the version that changed it, and a use of the function `f` that shows it.
DEFAULTS: dict[str, list[tuple[str, int | None, str, str, str]]] = {
    "metrics.normalized_mutual_info_score": [("average_method", None, "'geometric'", "0.22", "f(y, guess > 0)")],
    "metrics.adjusted_mutual_info_score": [("average_method", None, "'max'", "0.22", "f(y, guess > 0)")],
    "model_selection.KFold": [("n_splits", 0, "3", "0.22", "f().get_n_splits()")],
    "model_selection.cross_val_score": [("cv", 5, "3", "0.22", "f(Ridge(), X, y).tolist()")],
    "model_selection.cross_val_predict": [("cv", 4, "3", "0.22", "f(Ridge(), X, y).tolist()")],
    "model_selection.GridSearchCV": [("cv", 7, "3", "0.22", "f(Ridge(), {'alpha': [1]}).fit(X, y).best_score_")],
    "cross_validation.cross_val_score": [("cv", 4, "3", "0.22", "f(Ridge(), X, y).tolist()")],
    "grid_search.GridSearchCV": [("cv", 7, "3", "0.22", "f(Ridge(), {'alpha': [1]}).fit(X, y).best_score_")],
    "svm.SVC": [("gamma", 3, "'auto'", "0.22", "f().fit(X, y > 0).decision_function(X).round(2).tolist()")],
    "svm.SVR": [("gamma", 2, "'auto'", "0.22", "f().fit(X, y).predict(X).round(2).tolist()")],
    "svm.LinearSVC": [("dual", 2, "True", "1.5", "f().dual")],
    "linear_model.Ridge": [("tol", 5, "0.001", "1.2", "f().tol")],
    "ensemble.RandomForestClassifier": [("n_estimators", 0, "10", "0.22", "len(f().fit(X, y).estimators_)")],
    "ensemble.RandomForestRegressor": [("n_estimators", 0, "10", "0.22", "len(f().fit(X, y).estimators_)")],
    "cluster.KMeans": [("n_init", 2, "10", "1.4", "f(2).n_init")],
    "cluster.MiniBatchKMeans": [
        ("n_init", 10, "3", "1.4", "f().n_init"),
        ("batch_size", 3, "100", "1.0", "f().batch_size"),
    ],
    "manifold.TSNE": [
        ("init", 8, "'random'", "1.2", "f().init"),
        ("learning_rate", 3, "200.0", "1.2", "f().learning_rate"),
    ],
}
# The first position that is refused today, the old names from there on, and a use.
BY_NAME_ONLY = {
    "metrics.accuracy_score": (2, ("normalize", "sample_weight"), "int(f(y, guess, False))"),
    "metrics.confusion_matrix": (2, ("labels", "sample_weight"), "f(y, guess, [2, 0]).tolist()"),
    "metrics.f1_score": (2, AVERAGED, "f(y, guess, None, 1, 'macro')"),
    "metrics.precision_score": (2, AVERAGED, "f(y, guess, None, 1, 'macro')"),
    "metrics.recall_score": (2, AVERAGED, "f(y, guess, None, 1, 'macro')"),
    "metrics.roc_curve": (2, ("pos_label", "sample_weight", "drop_intermediate"), "f(y, X[:, 0], 2)[1][-3:].tolist()"),
    "metrics.roc_auc_score": (2, ("average", "sample_weight"), "f(y > 0, X[:, 0], 'micro')"),
    "model_selection.KFold": (1, ("shuffle", "random_state"), FOLDS.format("f(2, True, 0).split(X)")),
    "preprocessing.normalize": (2, ("axis", "copy", "return_norm"), "f(X, 'l1', 0).tolist()"),
    "preprocessing.scale": (1, ("axis", "with_mean", "with_std", "copy"), "f(X, 1).tolist()"),
    "preprocessing.label_binarize": (1, ("classes", "neg_label", "pos_label", "sparse_output"), "f(y, [0, 1, 2]).tolist()"),
    "neighbors.NearestNeighbors": (
        0, ("n_neighbors", "radius", "algorithm", "leaf_size", "metric", "p"), "f(2).fit(X).kneighbors(X)[1].tolist()",
    ),
    "decomposition.PCA": (1, ("copy", "whiten", "svd_solver", "tol"), "f(1, True, True).whiten"),
    "utils.compute_class_weight": (1, ("classes", "y"), "f('balanced', np.arange(3), y).tolist()"),
    "utils.class_weight.compute_class_weight": (1, ("classes", "y"), "f('balanced', np.arange(3), y).tolist()"),
    "svm.SVC": (0, ("C", "kernel", "degree", "gamma"), "f(2.0, 'linear').fit(X, y).predict(X).tolist()"),
}  # fmt: skip


def facts(rule: str, version: str, name: str, use: str) -> dict[str, Any]:
    module, _, last = f"sklearn.{name}".rpartition(".")
    example = f"{DATA}{RIDGE * ('Ridge(' in use)}from {module} import {last} as f\nr = {use}"
    return {
        "name": f"sklearn.{name}",
        "rule": rule,
        "changed_in": version,
        "link": NOTES.format(version),
        "example": example,
    }


def renamed(old: str, new: str, version: str, use: str, *covers: str) -> Entry:
    return Renamed(new=new, covers=covers, **facts("dead-import", version, old, use))


def kept_in(module: str, *names: str) -> list[str]:
    return [f"sklearn.{module}.{name}" for name in names]


LIBRARY = Library(
    "scikit-learn",
    "sklearn",
    "0.19",
    (
        renamed(
            "cross_validation", "sklearn.model_selection", "0.20", "f.train_test_split(y, random_state=0)[1].tolist()",
            *kept_in("cross_validation", "train_test_split", "cross_val_score"),
        ),
        renamed(
            "grid_search", "sklearn.model_selection", "0.20", "list(f.ParameterGrid({'a': [1, 2]}))",
            *kept_in("grid_search", "GridSearchCV", "ParameterGrid"),
        ),
        renamed("externals.joblib", "joblib", "0.23", "f.load(f.dump([1], 'a.pkl')[0])"),
        renamed("metrics.calinski_harabaz_score", "sklearn.metrics.calinski_harabasz_score", "0.23", "f(X, y)"),
        Replaced(
            helper="scikit_learn.assigned_pairs",
            covers=("sklearn.utils.linear_assignment_",),
            **facts("dead-import", "0.23", "utils.linear_assignment_.linear_assignment", "[f(X).tolist(), f(X.T).tolist()]"),
        ),
        Replaced(
            helper="scikit_learn.list_of_folds",
            **facts("dead-import", "0.20", "cross_validation.KFold", FOLDS.format("f(7, n_folds=2, shuffle=True, random_state=1)")),
        ),
        Replaced(
            helper="scikit_learn.list_of_folds_by_class",
            **facts("dead-import", "0.20", "cross_validation.StratifiedKFold", FOLDS.format("f(y, 4, True, 1)")),
        ),
        Replaced(
            helper="scikit_learn.FoldsByClass",
            covers=("sklearn.model_selection.StratifiedKFold(*",),
            **facts("scikit-learn", "0.22", "model_selection.StratifiedKFold", FOLDS.format("f(2, True, 1).split(X, y)")),
        ),
        *(
            ChangedDefault(keyword=keyword, position=position, was=was, **facts("scikit-learn", version, name, use))
            for name, defaults in DEFAULTS.items()
            for keyword, position, was, version, use in defaults
        ),
        *(
            MovedArguments(position=position, keywords=keywords, **facts("scikit-learn", "1.0", name, use))
            for name, (position, keywords, use) in BY_NAME_ONLY.items()
        ),
        RenamedKeyword(
            old="sparse",
            new="sparse_output",
            **facts("scikit-learn", "1.4", "preprocessing.OneHotEncoder", "f(sparse=False).fit_transform(y[:, None]).tolist()"),
        ),
        RenamedKeyword(
            old="n_iter", new="max_iter", **facts("scikit-learn", "1.7", "manifold.TSNE", "300 in vars(f(n_iter=300)).values()")
        ),
        ReportedBehaviour(
            covers=("sklearn.linear_model.LogisticRegression(solver=)",),
            **facts(
                "scikit-learn", "0.22", "linear_model.LogisticRegression",
                "f(tol=1e-9).fit(X, y > 0).predict_proba(X).tolist()",
            ),
        ),
    ),
    compared=tuple(
        f"sklearn.{name}"
        for name in (
            "metrics", "metrics.pairwise", "model_selection", "cross_validation", "grid_search", "preprocessing", "cluster",
            "decomposition", "manifold", "neighbors", "svm", "linear_model", "ensemble", "datasets", "mixture", "utils",
            "utils.linear_assignment_", "utils.class_weight", "feature_extraction.text",
        )
    ),
    without_effect={
        "the default is only spelled in another way": (
            "sklearn.*(n_jobs=)", "sklearn.*(penalty=)", "sklearn.*(probability=)", "sklearn.*(max_features=)",
            "sklearn.*(criterion=)", "sklearn.*(loss=)", "sklearn.*(test_size=)", "sklearn.*(alphas=)",
            "sklearn.datasets.make_blobs(centers=)", "sklearn.*(eigen_tol=)", "sklearn.manifold.MDS(dissimilarity=)",
            "sklearn.manifold.MDS(metric=)", "sklearn.ensemble.Bagging*(max_samples=)", "sklearn.decomposition.NMF(n_components=)",
            "sklearn.feature_extraction.text.TfidfVectorizer(dtype=)",
        ),
        "both algorithms give the same clusters": ("sklearn.cluster.KMeans(algorithm=)", "sklearn.cluster.k_means(algorithm=)"),
        "it matters only where a fit raised, or for a table that is no result": (
            "sklearn.*(error_score=)", "sklearn.*(return_train_score=)",
        ),
    },
)  # fmt: skip
