"""Training on tables by a recipe, and scoring a table model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bp_classifier.evaluation import ClassReport, RegressionReport, Report
from bp_classifier.options import Options, Training
from bp_classifier.schedule import Schedule
from bp_classifier.splits import split_contiguously, split_randomly
from bp_classifier.table.dataset import Columns, parse_numeric_label, read_samples
from bp_classifier.table.model import TableModel
from bp_classifier.table.recipes import RECIPES, Recipe
from bp_core.errors import InputError
from bp_core.network import Dense, Network
from bp_core.network.levenberg_marquardt import levenberg_marquardt
from bp_core.network.losses import cross_entropy, one_hot, squared_error
from bp_core.network.scaling import Scaling
from bp_core.network.training import Batch, History, shuffle_batches
from bp_core.table_options import TableOptions

MAX_CLASSES = 1000
_ROWS_PER_LEVEL = 20  # above it, a regression's integer targets are split as classes


def train_on_tables(paths: Sequence[Path], options: Options) -> Training:
    options.refuse(("noise", "from_scratch", "extend", "anywhere"), "tables")
    recipe = _select_recipe(options)
    samples = read_samples(paths, recipe.is_regression, options.table, options.label)
    labels: list[str]
    if recipe.is_regression:
        labels, classes = [], _stratify_targets(samples.targets)
    else:
        labels, classes = _encode_labels(samples.targets, samples.columns)
    rng = np.random.default_rng(options.seed)

    def split_rows(classes: np.ndarray, fraction: float) -> np.ndarray:
        if options.split == "contiguous":
            return split_contiguously(classes, fraction)
        return split_randomly(classes, fraction, rng)

    is_test = split_rows(classes, options.test_fraction)
    features, classes = samples.features[~is_test], classes[~is_test]
    scaling, target_scaling = recipe.scale(features), None
    if recipe.is_regression:
        target_scaling = Scaling.to_unit_range(samples.targets[~is_test, None])
        targets = target_scaling.apply(samples.targets[~is_test, None])
    else:
        targets = one_hot(classes, len(labels))
    inputs: np.ndarray = scaling.apply(features).astype(recipe.dtype)
    targets = targets.astype(recipe.dtype)

    schedule = options.adjust(recipe.schedule(len(inputs)))
    is_validation = split_rows(classes, schedule.validation_fraction)
    data, validation = (
        (inputs[~is_validation], targets[~is_validation]),
        (inputs[is_validation], targets[is_validation]),
    )
    networks = [
        recipe.build_network(inputs.shape[1], targets.shape[1], rng) for _ in range(recipe.members)
    ]
    histories = [
        _fit_network(network, recipe, schedule, data, validation, rng, options.progress)
        for network in networks
    ]

    adjacent_feature = features[:, min(samples.columns.label_position, features.shape[1] - 1)]
    model = TableModel(
        networks,
        samples.columns,
        scaling,
        labels,
        uses_softmax=recipe.loss is cross_entropy,
        target_scaling=target_scaling,
        threshold=options.threshold or 0.0,
        features_resemble_labels=bool(
            (adjacent_feature == np.round(adjacent_feature)).mean() > 0.1
        ),
    )
    report = _score_model(model, samples.features[is_test], samples.targets[is_test])
    summary = f"trained on {len(data[0])} rows of {inputs.shape[1]} features"
    if samples.columns.names:
        summary += f" with the label column {samples.columns.label_name!r}"
    summary += f", tested on {is_test.sum()} others ({options.split} split)" * bool(is_test.any())
    return Training(model, histories[0], report if is_test.any() else None, summary)


def evaluate_tables(model: TableModel, paths: Sequence[Path], options: TableOptions) -> Report:
    samples = read_samples(paths, model.target_scaling is not None, options, columns=model.columns)
    return _score_model(model, samples.features, samples.targets)


def _select_recipe(options: Options) -> Recipe:
    if options.recipe not in RECIPES:
        raise InputError(f"recipe must be one of {', '.join(RECIPES)}, not '{options.recipe}'")
    recipe = RECIPES[options.recipe]
    if options.changes.get("optimiser") == "lm" and recipe.loss is not squared_error:
        # It minimises the squared error only, and its time grows with the cube of the weights.
        recipe = replace(RECIPES["toolbox"], is_regression=False)
    return replace(recipe, hidden=options.hidden or recipe.hidden)


def _encode_labels(cells: np.ndarray, columns: Columns) -> tuple[list[str], np.ndarray]:
    """Return the labels, each in its most frequent spelling, and each row's class index."""
    found, indices, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if len(found) > min(MAX_CLASSES, max(0.6 * len(cells), 20)):
        column = columns.label_name if columns.names else f"column {columns.label_position + 1}"
        raise InputError(
            f"{column} has {len(found)} different values in {len(cells)} rows, too "
            "many for classes: name the label with --label, or regress with --recipe toolbox"
        )
    spellings = {_get_label_key(label): label for label in found[counts.argsort()].tolist()}
    if len(spellings) < 2:
        raise InputError(
            f"every row has the label '{found[0]}': training needs two classes or more"
        )
    labels = [spellings[key] for key in sorted(spellings)]
    merged = np.array([labels.index(spellings[_get_label_key(label)]) for label in found.tolist()])
    return labels, merged[indices]


def _stratify_targets(targets: np.ndarray) -> np.ndarray:
    """Return a regression's strata for splitting: one, unless its targets are class numbers.

    Otherwise a contiguous split of rows sorted by class would hold out a whole class.
    """
    found, indices = np.unique(targets, return_inverse=True)
    are_classes = (found == found.round()).all() and len(targets) >= _ROWS_PER_LEVEL * len(found)
    return indices if are_classes else np.zeros(len(targets), int)


def _get_label_key(label: str) -> tuple[float, str]:
    """Equal for 1 and 1.0, or Red and red; not for 1.1 and 1.10, or A and a. Sorts numbers."""
    number = parse_numeric_label(label)
    if number is None:
        return np.inf, label.casefold() if len(label) > 2 else label
    return number, label.removesuffix(".0")


def _fit_network(
    network: Network,
    recipe: Recipe,
    schedule: Schedule,
    data: Batch,
    validation: Batch,
    rng: np.random.Generator,
    progress: bool,
) -> History:
    rows = len(data[0])
    errors: Iterable[float]
    if schedule.optimiser == "lm":
        errors = levenberg_marquardt(network, *data)
    else:
        penalty = recipe.input_penalty * min(1500 / rows, 1.0)  # more rows need less regularisation
        errors = schedule.descend(
            network,
            recipe.loss,
            lambda: shuffle_batches(*data, schedule.batch_size or rows, rng),
            rows,
            _make_group_lasso(network, penalty) if penalty else None,
        )

    def compute_validation_error() -> float:
        return recipe.loss(network.forward(validation[0]), validation[1])[0]

    return schedule.run(
        network, errors, compute_validation_error if len(validation[0]) else None, progress
    )


def _make_group_lasso(network: Network, penalty: float) -> Callable[[], None]:
    """Return a penalty on the norm of each input's weights, which suppresses useless features."""
    layer = network.layers[0]
    assert isinstance(layer, Dense)

    def add_penalty_gradient() -> None:
        lengths = np.sqrt(np.einsum("ij,ij->i", layer.weights, layer.weights) + 1e-8)
        layer.weight_gradient += layer.weights * (penalty / lengths)[:, None]

    return add_penalty_gradient


def _score_model(model: TableModel, features: np.ndarray, targets: np.ndarray) -> Report:
    if model.target_scaling:
        return RegressionReport(targets, model.compute_outputs(features)[:, 0])
    known = {_get_label_key(label): label for label in model.labels}
    spelling = {label: known.get(_get_label_key(label), label) for label in set(targets.tolist())}
    answers = [prediction.label for prediction in model.classify(features)]
    return ClassReport([spelling[label] for label in targets.tolist()], answers, model.labels)
