"""Runs an evaluator written for OpenEvolve, and gives its result to Coppice.

It must run on Python 3.9.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import math
import numbers
import os
import sys
import types

SCORE = "combined_score"
# Coppice gives these a meaning of its own.
RESERVED = ("feedback", "valid", "partial", "approach", "cases", "equivalence_key", "distance")
SMALL_BYTES = 100_000


class EvaluationResult:
    def __init__(
        self, metrics: dict[str, object], artifacts: dict[str, object] | None = None
    ) -> None:
        self.metrics = metrics
        self.artifacts = artifacts or {}

    @classmethod
    def from_dict(cls, metrics: dict[str, object]) -> EvaluationResult:
        return cls(metrics)

    def to_dict(self) -> dict[str, object]:
        return self.metrics

    def has_artifacts(self) -> bool:
        return bool(self.artifacts)

    def get_artifact_keys(self) -> list[str]:
        return list(self.artifacts)

    def get_artifact_size(self, key: str) -> int:
        value = self.artifacts.get(key, b"")
        return len(value if isinstance(value, bytes) else str(value).encode())

    def get_total_artifact_size(self) -> int:
        return sum(map(self.get_artifact_size, self.artifacts))


class StandIn:
    """Finds and loads the one part of OpenEvolve that evaluators import, if it is not installed."""

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        known = name in ("openevolve", "openevolve.evaluation_result")
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if known else None  # type: ignore[arg-type]

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module).update(EvaluationResult=EvaluationResult)


sys.meta_path.append(StandIn())


def load(path: str) -> types.ModuleType:
    sys.path[0] = os.path.dirname(path)
    spec = importlib.util.spec_from_file_location("evaluation_module", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, "evaluate"):
        raise ImportError("it defines no function `evaluate`")
    return module


def call(module: types.ModuleType, name: str, program: str) -> EvaluationResult:
    result = getattr(module, name)(program)
    if isinstance(result, dict):
        return EvaluationResult(result)
    if not hasattr(result, "metrics"):
        raise TypeError(f"{name} returned {type(result).__name__}, not a dict of metrics")
    return EvaluationResult(result.metrics, result.artifacts)


def numbers_in(metrics: dict[str, object]) -> dict[str, float]:
    return {str(k): float(v) for k, v in metrics.items() if isinstance(v, numbers.Real)}


def mean(values: list[float]) -> float:
    return sum(values) / len(values) if values else 0.0


def run_cascade(
    module: types.ModuleType, program: str, thresholds: list[float]
) -> EvaluationResult:
    result = call(module, "evaluate_stage1", program)
    for name, threshold in zip(("evaluate_stage2", "evaluate_stage3"), thresholds):  # noqa: B905
        found = numbers_in(result.metrics)
        found.pop("error", None)
        if not hasattr(module, name) or not found.get(SCORE, mean([*found.values()])) >= threshold:
            break
        later = call(module, name, program)
        result = EvaluationResult(
            {**found, **later.metrics}, {**result.artifacts, **later.artifacts}
        )
    return result


def describe(name: str, value: object, limit: int) -> str:
    """Bytes that are no text are kept as an artifact, if they are few."""
    if isinstance(value, bytes):
        if b"\0" in value:
            if len(value) < SMALL_BYTES:
                path = os.path.join(os.environ["COPPICE_ARTIFACTS"], name.replace("/", "_")[:50])
                with open(path, "wb") as file:
                    file.write(value)
            return f"{name}: {len(value)} bytes"
        value = value.decode(errors="replace")
    return f"{name}: {str(value)[:limit]}"


def report(result: EvaluationResult, features: list[str], artifact_bytes: int) -> dict[str, object]:
    metrics = numbers_in(result.metrics)
    # As in OpenEvolve's mean, which passes over numpy's integers and its 32-bit floats.
    plain = {
        k: v
        for k, v in metrics.items()
        if isinstance(result.metrics.get(k), (int, float))
        and not (isinstance(result.metrics[k], bool) or math.isnan(v))
    }
    merits = [v for k, v in plain.items() if k not in features]
    metrics.setdefault(SCORE, mean(merits or [*plain.values()]))
    lines = [f"{k}: {v}" for k, v in result.metrics.items() if isinstance(v, str)]
    if artifact_bytes:
        lines += [describe(str(k), v, artifact_bytes) for k, v in result.artifacts.items()]
    return {**{f"{k}_" if k in RESERVED else k: v for k, v in metrics.items()}, "feedback": lines}


def evaluate(
    program: str,
    evaluator: str,
    thresholds: str = "",
    features: str = "[]",
    artifact_bytes: str = "20480",
    directory: str = ".",
) -> dict[str, object]:
    """`thresholds`, which turns the cascade on, and `features` are JSON lists."""
    path = os.path.abspath(evaluator)
    os.chdir(directory)
    try:
        module = load(path)
    except Exception as error:
        # With no score for the seed, the search stops before it has spent anything.
        return {"feedback": f"{evaluator} cannot be loaded: {type(error).__name__}: {error}"}
    try:
        if thresholds and hasattr(module, "evaluate_stage1"):
            result = run_cascade(module, program, json.loads(thresholds))
        else:
            result = call(module, "evaluate", program)
    except ModuleNotFoundError as error:
        import traceback

        if traceback.extract_tb(error.__traceback__)[-1].filename != path:
            raise
        return {"feedback": f"{evaluator} cannot be run: {error}"}
    return report(result, json.loads(features), int(artifact_bytes))
