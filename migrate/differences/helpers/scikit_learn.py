"""What scikit-learn 0.19 had."""


def assigned_pairs(X):
    """linear_assignment: a (row, column) pair for each match. Among equally cheap matchings it may choose another."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    return np.column_stack(linear_sum_assignment(np.atleast_2d(X)))


def list_of_folds(n, n_folds=3, shuffle=False, random_state=None):
    """cross_validation.KFold: the (train, test) indices of each fold."""
    from sklearn.model_selection import KFold

    return list(KFold(n_folds, shuffle=bool(shuffle), random_state=random_state if shuffle else None).split(range(n)))


class FoldsByClass:
    """StratifiedKFold as it was before scikit-learn 0.22: each class is split into folds by itself."""

    def __init__(self, n_splits=3, shuffle=False, random_state=None):
        self.n_splits, self.shuffle, self.random_state = n_splits, shuffle, random_state

    def get_n_splits(self, X=None, y=None, groups=None):
        return self.n_splits

    def split(self, X, y, groups=None):
        import numpy as np

        labels = np.ravel(y)
        fold_of = np.zeros(len(labels), int)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            folds = list_of_folds(max(len(members), self.n_splits), self.n_splits, self.shuffle, self.random_state)
            for fold, (_, test) in enumerate(folds):
                fold_of[members[test[test < len(members)]]] = fold
        for fold in range(self.n_splits):
            yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)


def list_of_folds_by_class(y, n_folds=3, shuffle=False, random_state=None):
    """cross_validation.StratifiedKFold: the (train, test) indices of each fold."""
    from sklearn.utils import check_random_state

    return list(FoldsByClass(n_folds, shuffle, check_random_state(random_state)).split(y, y))
