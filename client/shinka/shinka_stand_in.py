"""What evaluators import from `shinka.core`, for where ShinkaEvolve is not installed.

It must run on Python 3.9.
"""

from __future__ import annotations

import importlib.util
import json
import math
import os
import pickle
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

Metrics = dict[str, Any]


def load_program(program_path: str) -> Any:
    spec: Any = importlib.util.spec_from_file_location("program", program_path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def save_json_results(
    results_dir: str, metrics: Metrics, correct: bool, error: str | None = None, **_: object
) -> None:
    os.makedirs(results_dir, exist_ok=True)
    for name, value in (("metrics", metrics), ("correct", {"correct": correct, "error": error})):
        with open(os.path.join(results_dir, f"{name}.json"), "w") as file:
            json.dump(value, file, indent=2, default=lambda v: getattr(v, "tolist", v.__str__)())


def _timed(function: Callable[..., Any], arguments: Metrics) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(**arguments), time.perf_counter() - start


def _timed_apart(path: str, name: str, arguments: Metrics) -> tuple[Any, float]:
    return _timed(getattr(load_program(path), name), arguments)


def run_shinka_eval(
    program_path: str,
    results_dir: str,
    experiment_fn_name: str,
    num_runs: int,
    get_experiment_kwargs: Callable[[int], Metrics] | None = None,
    aggregate_metrics_fn: Callable[[list[Any]], Metrics] | None = None,
    validate_fn: Callable[[Any], tuple[bool, str | None]] | None = None,
    plotting_fn: object = None,
    default_metrics_on_error: Metrics | None = None,
    *_: object,
    run_workers: int = 1,
    max_workers_cap: int | None = None,
    **__: object,
) -> tuple[Metrics, bool, str | None]:
    """Makes every run, whatever the settings for stopping early, and draws no plot."""
    arguments = map(get_experiment_kwargs or (lambda i: {"seed": i + 1}), range(num_runs))
    workers = min(run_workers, max_workers_cap or run_workers, num_runs)
    error = None
    try:
        function = getattr(load_program(program_path), experiment_fn_name)
        if workers > 1:
            with ProcessPoolExecutor(workers) as pool:
                task = (_timed_apart, program_path, experiment_fn_name)
                runs = [job.result() for job in [pool.submit(*task, each) for each in arguments]]
        else:
            runs = [_timed(function, each) for each in arguments]
        results = [result for result, _seconds in runs]
        times = [seconds for _result, seconds in runs] or [0.0]
        verdicts = [validate_fn(result) for result in results] if validate_fn else []
        objections = [str(message or "") for valid, message in verdicts if not valid]
        metrics = (aggregate_metrics_fn or (lambda _: {"num_successful_runs": len(runs)}))(results)
        metrics["execution_time_mean"] = statistics.fmean(times)
        metrics["execution_time_std"] = statistics.pstdev(times)
        if validate_fn:
            metrics["num_valid_runs"] = len(runs) - len(objections)
            metrics["num_invalid_runs"] = len(objections)
            metrics["all_validation_errors"] = list(dict.fromkeys(filter(None, objections)))
        if objections:
            error = f"Validation failed: {objections[0]}"
        elif not math.isfinite(metrics.get("combined_score", 0)):
            error = f"combined_score is {metrics['combined_score']}"
    except Exception as cause:
        metrics = {"combined_score": 0.0, **(default_metrics_on_error or {})}
        error = f"{type(cause).__name__}: {cause}"
    if "extra_data" in metrics:
        os.makedirs(results_dir, exist_ok=True)
        with open(os.path.join(results_dir, "extra.pkl"), "wb") as file:
            pickle.dump(metrics.pop("extra_data"), file)
    save_json_results(results_dir, metrics, error is None, error)
    return metrics, error is None, error
