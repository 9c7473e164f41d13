"""Candidates as rows of a table."""

from typing import Any

from coppice.messages import Candidate, Expansion, Failure, Usage


def record(candidate: Candidate) -> dict[str, Any]:
    """Each metric is a column `metrics.NAME`, so that none can clash with the others."""
    expansion = candidate.expansion or Expansion()
    failure = candidate.failure or Failure()
    usage = candidate.usage or Usage()
    return {
        "id": candidate.id,
        "parent_id": candidate.parent_ids[0] if candidate.parent_ids else None,
        "status": candidate.status,
        "score": candidate.score,
        "origin": candidate.origin,
        "generator": expansion.generator or None,
        "operator": expansion.operator,
        "technique": candidate.technique or None,
        "approach": candidate.approach or None,
        "idea": candidate.idea or None,
        "feedback": candidate.feedback or None,
        "failure_kind": failure.kind,
        "failure_message": failure.message or None,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
        "size_bytes": candidate.size_bytes,
        "create_time": candidate.create_time,
        **{f"metrics.{name}": value for name, value in candidate.metrics.items()},
        "content": candidate.content,
    }
