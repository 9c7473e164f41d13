"""Runs an evaluator written for OpenEvolve, and gives its result to Coppice.

usage: shim.py EVALUATOR CANDIDATE [CASCADE THRESHOLDS, as JSON]

It starts once for each candidate, so it imports little, and it must run on old Pythons.
"""

from __future__ import annotations

import importlib.util
import json
import math
import numbers
import os
import sys
import types

SCORE = "combined_score"
# Coppice gives these a meaning of its own.
RESERVED = ("feedback", "valid", "partial", "approach", "cases", "equivalence_key")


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


def load(path: str) -> types.ModuleType:
    for name in ("openevolve", "openevolve.evaluation_result"):
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(EvaluationResult=EvaluationResult)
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
    if not isinstance(result, EvaluationResult):
        raise TypeError(f"{name} returned {type(result).__name__}, not a dict of metrics")
    return result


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


def report(result: EvaluationResult) -> dict[str, object]:
    metrics = numbers_in(result.metrics)
    plain = [
        v
        for k, v in metrics.items()
        if not (isinstance(result.metrics.get(k), bool) or math.isnan(v))
    ]
    metrics.setdefault(SCORE, mean(plain))
    notes = {k: v for k, v in result.metrics.items() if isinstance(v, str)}
    lines = [
        f"{name}: {value.decode(errors='replace') if isinstance(value, bytes) else value}"
        for name, value in {**notes, **result.artifacts}.items()
    ]
    return {**{f"{k}_" if k in RESERVED else k: v for k, v in metrics.items()}, "feedback": lines}


def judge(evaluator: str, program: str, thresholds: str = "") -> dict[str, object]:
    try:
        module = load(os.path.abspath(evaluator))
    except Exception as error:
        # With no score for the seed, the search stops before it has spent anything.
        return {"feedback": f"{evaluator} cannot be loaded: {type(error).__name__}: {error}"}
    if thresholds and hasattr(module, "evaluate_stage1"):
        return report(run_cascade(module, program, json.loads(thresholds)))
    return report(call(module, "evaluate", program))


if __name__ == "__main__":
    result_path = os.environ.pop("COPPICE_RESULT")
    verdict = judge(*sys.argv[1:])
    with open(result_path, "w") as file:
        json.dump(verdict, file)
