"""Reads what a verifier returns, by the rules of the result file."""

import json
import numbers
from collections.abc import Mapping
from typing import Any

from coppice.messages import Failure, Signal, Verdict

_NO_REASON = 'the verifier said "valid": false'


def read_verdict(answer: Any, metric: str) -> Verdict:
    """A lone number is the objective's `metric`."""
    if isinstance(answer, Verdict):
        return answer
    result = _plain(answer)
    if isinstance(result, bool):
        result = {metric: 1} if result else {"valid": False}
    elif _is_number(result):
        result = {metric: result}
    elif not isinstance(result, dict):
        raise ValueError(f"a verifier returns a number, a bool or a dict, not {answer!r:.100}")

    feedback = _lines(result.get("feedback"))
    failure = _failure(result, feedback) if _says(result.get("valid"), False) else None
    if not failure and isinstance(advice := result.get("suggestion"), str) and advice:
        feedback = "\n".join(filter(None, [feedback, f"Suggestion: {advice}"]))
    label = result.get("approach")
    key = result.get("equivalence_key")
    return Verdict(
        metrics={
            name: value
            for name, value in result.items()
            if _is_number(value) and name not in ("valid", "partial", "feedback", "equivalence_key")
        },
        feedback=feedback,
        failure=failure,
        partial=_says(result.get("partial"), True),
        approach="" if label is False else (isinstance(label, str) and label.strip()) or None,
        equivalence_key="" if key is None else _text(key),
        cases=_cases(result.get("cases")),
        ruled_out=_texts(result.get("ruled_out")),
    )


def _failure(result: dict[str, Any], feedback: str) -> Failure:
    details = _lines(result.get("details"))
    tests: Any = result.get("failing_tests")
    signal = Signal(
        expected=_text(result.get("expected", "")),
        actual=_text(result.get("actual", "")),
        details=details if feedback else "",
        suggestion=_lines(result.get("suggestion")),
        failing_tests=_texts(tests),
        failing_count=int(min(tests, 1e9)) if _is_number(tests) and tests > 0 else 0,
    )
    return Failure(kind="invalid", message=feedback or details or _NO_REASON, signal=signal)


def _plain(value: Any) -> Any:
    """With the scalars and arrays of numpy, torch and the like turned into Python's own."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, numbers.Number) and not isinstance(value, int | complex):
        return float(value)  # type: ignore[arg-type]
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _says(value: Any, answer: bool) -> bool:
    return bool(value.lower() == str(answer).lower() if isinstance(value, str) else value == answer)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=str)


def _lines(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_lines, value))
    return "" if value is None else _text(value)


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _cases(cases: Any) -> dict[str, float]:
    named = dict(enumerate(cases)) if isinstance(cases, list) else cases
    pairs = named.items() if isinstance(named, dict) else ()
    return {str(name): float(value) for name, value in pairs if isinstance(value, int | float)}
