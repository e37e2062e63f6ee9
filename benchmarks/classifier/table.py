"""The book's table: our recipes beside scikit-learn, over ten random 1500/500 splits."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks.result_file import ResultTable, save_result
from bp_classifier import train
from bp_classifier.splits import split_contiguously, split_randomly
from bp_classifier.table.dataset import read_samples

SEEDS = range(10)


def build_online_mlp(seed: int) -> Any:
    """The schedule of `classic`: 24-25-4, logistic, linear outputs, online, 10 epochs."""
    network = MLPRegressor(
        hidden_layer_sizes=(25,),
        activation="logistic",
        solver="sgd",
        batch_size=1,
        learning_rate_init=0.1,
        momentum=0,
        alpha=0,
        max_iter=10,
        random_state=seed,
    )
    return make_pipeline(MinMaxScaler((-1, 1)), network)


BASELINES: dict[str, Callable[[int], Any]] = {
    "scikit-learn MLP, online": build_online_mlp,
    "scikit-learn MLP, 64-64": lambda seed: make_pipeline(
        StandardScaler(), MLPClassifier(hidden_layer_sizes=(64, 64), alpha=0.3, random_state=seed)
    ),
    "scikit-learn gradient boosting": lambda seed: HistGradientBoostingClassifier(
        random_state=seed
    ),
}


def run_benchmark(data: Path) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    files = sorted((data / "book").glob("*.mat"))
    samples = read_samples(files, is_regression=False)
    classes = np.unique(samples.targets, return_inverse=True)[1]

    def score_recipe(recipe: str, seed: int, split: str) -> float:
        report = train(files, recipe=recipe, seed=seed, split=split).report.to_dict()
        return report.get("accuracy") or report["rounded_accuracy"]

    def score_baseline(name: str, seed: int, split: str) -> float:
        held = split_randomly(classes, 0.25, np.random.default_rng(seed))  # the same as ours
        held = held if split == "random" else split_contiguously(classes, 0.25)
        model, is_regression = BASELINES[name](seed), BASELINES[name] is build_online_mlp
        targets = np.eye(classes.max() + 1)[classes] if is_regression else classes
        answers = model.fit(samples.features[~held], targets[~held]).predict(samples.features[held])
        return np.mean((answers.argmax(axis=1) if is_regression else answers) == classes[held])

    rows = []
    recipes = [(name, score_recipe) for name in ("default", "classic", "toolbox")]
    for name, score in [*recipes, *((name, score_baseline) for name in BASELINES)]:
        started = time.process_time()
        scores = 100 * np.array([score(name, seed, "random") for seed in SEEDS])
        seconds = (time.process_time() - started) / len(SEEDS)
        random = f"{scores.mean():.1f}±{scores.std(ddof=1):.1f}"
        rows.append([name, random, f"{100 * score(name, 0, 'contiguous'):.1f}", f"{seconds:.1f}"])
    save_result(
        "table_classifier",
        title="Table classifier",
        command="python -m benchmarks.classifier table $BP_TEST_DATA",
        method="""
            Accuracy on `book/` over ten 1500/500 splits. Neighbouring rows are correlated, so the
            contiguous split predicts new data better. Only `default` was tuned on this table.""",
        tables=[ResultTable(["System", "Random, %", "Contiguous, %", "Training, s"], rows)],
    )
