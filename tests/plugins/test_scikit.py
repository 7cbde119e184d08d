import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from auction_core import Auction, ConfigError, Learner, Model, PluginError, Ridge, Sklearn
from auction_core._fitting.learners.scikit_fits import as_recipe
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import Combine
from auction_core._recipes.table import Table
from auction_core.testing import check_component

FEW = {"n_estimators": 4, "random_state": 0}


def rows(seed, count=200):
    rng = np.random.default_rng(seed)
    x = rng.exponential([1, 1, 1000, 1], (count, 4))
    return x, (x[:, 0] > 1) * x[:, 1] + x[:, 2] / 1000 + 0.1 * rng.normal(size=count)


def replayed(estimator, x, later):
    table = Table(
        {
            "first": later[:, :1].toarray()[:, 0] if sparse.issparse(later) else later[:, 0],
            "rest": later[:, 1:],
        }
    )
    recipe = as_recipe(estimator, x, [table.feature("first"), table.feature("rest")])
    return Evaluator(table).rows(recipe).reshape(later.shape[0], -1)


@pytest.mark.parametrize(
    ("estimator", "classes", "method"),
    [
        (linear_model.Lasso(0.01), 0, "predict"),
        (
            make_pipeline(StandardScaler(), PCA(3), linear_model.LogisticRegression()),
            3,
            "decision_function",
        ),
        (GridSearchCV(tree.DecisionTreeRegressor(), {"max_depth": [1, 4]}, cv=2), 0, "predict"),
        (ensemble.RandomForestRegressor(**FEW), 0, "predict"),
        (ensemble.ExtraTreesClassifier(**FEW), 3, "predict_proba"),
        (ensemble.RandomForestClassifier(**FEW), 2, "predict_proba"),
        (ensemble.GradientBoostingClassifier(**FEW), 3, "decision_function"),
        (ensemble.HistGradientBoostingClassifier(max_iter=4), 2, "decision_function"),
    ],
)
def test_a_recipe_gives_the_estimators_scores_on_new_rows(estimator, classes, method):
    (x, y), later = rows(0), rows(1)[0]
    estimator.fit(x, np.digitize(y, [1, 2][: classes - 1]) if classes else y)
    found = replayed(estimator, x, later)
    due = getattr(estimator, method)(later).reshape(200, -1)[:, -found.shape[1] :]
    np.testing.assert_allclose(found - found[0], due - due[0], atol=1e-8)


def test_naive_bayes_on_sparse_counts():
    x = sparse.random_array((60, 30), density=0.2, format="csr", random_state=0)
    bayes = naive_bayes.MultinomialNB().fit(x, np.arange(60) % 2)
    np.testing.assert_allclose(
        replayed(bayes, x, x), np.diff(bayes.predict_log_proba(x)), atol=1e-8
    )


@pytest.mark.parametrize(
    "estimator",
    [
        neighbors.KNeighborsClassifier(),
        svm.SVR(),
        naive_bayes.GaussianNB(),
        ensemble.AdaBoostRegressor(**FEW),
        make_pipeline(PolynomialFeatures(), linear_model.LinearRegression()),
    ],
)
def test_what_needs_pickle_is_refused(estimator):
    x, y = rows(0)
    with pytest.raises(ConfigError, match="only with pickle"):
        replayed(estimator.fit(x, np.digitize(y, [1, 2])), x, x)


def auction_with(learner):
    experts = {"pool": {"use": "learned", "options": {"group": "inputs", "learner": learner}}}
    return Auction(
        {"task": "table", "features": {"inputs": {"use": "columns"}}, "experts": experts}
    )


@pytest.mark.parametrize(
    ("learner", "cuts"),
    [
        (
            {
                "use": "sklearn",
                "options": {
                    "estimator": "RandomForestRegressor",
                    "parameters": {"n_estimators": 5},
                },
            },
            [],
        ),
        ({"use": "sklearn", "options": {"estimator": linear_model.RidgeClassifier()}}, [1.5]),
        (Sklearn(estimator=make_pipeline(StandardScaler(), linear_model.Ridge())), [1, 2]),
    ],
)
def test_an_estimator_wins_and_is_saved(learner, cuts, tmp_path):
    def table(seed):
        x, y = rows(seed, 300)
        return dict(zip("abcd", x.T, strict=True)) | {
            "y": np.array(["p", "q", "r"])[np.digitize(y, cuts)] if cuts else y
        }

    model = auction_with(learner).fit(table(0))
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert [term["learner"] for term in loaded.describe()["terms"]] == ["sklearn"]
    assert loaded.evaluate(table(1))["accuracy" if cuts else "r2"] > 0.7
    np.testing.assert_array_equal(loaded.predict(table(1)), model.predict(table(1)))


def test_mistakes_are_named():
    for options, cause in [
        ({"estimator": "RandomForest"}, "did you mean 'RandomForest"),
        ({"estimator": "os.system"}, "only linear models and trees"),
        ({"estimator": "Lasso", "parameters": {"depth": 2}}, "depth"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            auction_with({"use": "sklearn", "options": options})
    x, y = rows(0)
    with pytest.raises(PluginError, match="use a regressor"):
        auction_with(Sklearn(estimator="LinearSVC")).fit({"x": x[:, 0], "y": y})


@pytest.mark.parametrize("learner", [Ridge(), Sklearn(estimator="ExtraTreeClassifier")])
def test_the_built_in_learners_conform(learner):
    check_component(learner)


class Careless(Learner):
    """Draws from an unseeded generator, and gives one score whatever is due."""

    kind = "test.careless"

    def fit(self, lesson):
        weights = (np.random.default_rng().normal(size=(1, 1)),)
        return Combine(weights=weights, intercept=np.zeros(1))


def test_a_careless_learner_is_caught():
    features = {"one": {"use": "columns", "options": {"columns": "balance"}}}
    with pytest.raises(AssertionError, match=r"(?s)deterministic.*responses: for three classes"):
        check_component(Careless(), features=features)
