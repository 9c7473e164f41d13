"""Prints the table of models, as the C++ that table.cc includes.

usage: make_table.py LITELLM_WHEEL

Prices are those of genai-prices, which also knows the changes that have been announced. Its rules
for matching names are applied here, to every name that either source lists, so that the program
needs only to look a name up. What a model can do is from LiteLLM's list.
"""

import json
import re
import sys
import zipfile
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from importlib.metadata import version
from typing import Any

from genai_prices import types
from genai_prices.data import providers

# The day of each release of genai-prices, which its package does not hold.
RELEASED = {"0.4.2": "2026-12-28"}
# The providers that LiteLLM's list calls otherwise than genai-prices does.
LITELLM_PROVIDERS = {
    "gemini": "google",
    "vertex_ai-language-models": "google",
    "vertex_ai-anthropic_models": "google",
    "bedrock_mantle": "aws",
    "bedrock_converse": "aws",
}
MAKERS = ("openai", "anthropic", "gemini")
EPOCH = date(1970, 1, 1)

Listed = dict[str, dict[str, Any]]
Amount = Decimal | types.TieredPrices | None


def exact_names(clause: types.MatchLogic) -> Iterator[str]:
    if isinstance(clause, types.ClauseEquals):
        yield clause.equals
    elif isinstance(clause, types.ClauseOr):
        for inner in clause.or_:
            yield from exact_names(inner)


def names_for(provider: types.Provider, listed: Listed) -> set[str]:
    served = {provider.id, *(provider.fallback_model_providers or ())}
    models = [model for each in providers if each.id in served for model in each.models]
    names = {name for model in models for name in (model.id, *exact_names(model.match))}
    for key, entry in listed.items():
        theirs = entry.get("litellm_provider", "")
        if LITELLM_PROVIDERS.get(theirs, theirs) in served:
            names.add(re.sub(f"^({re.escape(theirs)}|vertex_ai)/", "", key))
    return {name.lower() for name in names}


def at_size(amount: Amount, input_tokens: int, otherwise: float) -> float:
    if isinstance(amount, types.TieredPrices):
        reached = [tier.price for tier in amount.tiers if input_tokens >= tier.start]
        return float(reached[-1] if reached else amount.base)
    return otherwise if amount is None else float(amount)


def periods(model: types.ModelInfo) -> dict[int, types.ModelPrice]:
    """By their first day. Of prices that change with the hour, the dearest stands."""
    if isinstance(model.prices, types.ModelPrice):
        return {0: model.prices}
    found: dict[int, types.ModelPrice] = {}
    day = 0
    for each in model.prices:
        if isinstance(each.constraint, types.StartDateConstraint):
            day = (each.constraint.start_date - EPOCH).days
        rivals = (each.prices, found.get(day, each.prices))
        found[day] = max(rivals, key=lambda price: at_size(price.output_mtok, 0, 0))
    return found


def rate_rows(key: str, model: types.ModelInfo) -> Iterator[str]:
    for day, price in sorted(periods(model).items()):
        amounts = [price.input_mtok, price.output_mtok]
        amounts += [price.cache_read_mtok, price.cache_write_mtok]
        # One that is billed by the request, the image or the second has no price in tokens.
        if price.input_mtok is None:
            continue
        tiered = [each for each in amounts if isinstance(each, types.TieredPrices)]
        for start in sorted({0, *(tier.start for each in tiered for tier in each.tiers)}):
            plain = at_size(amounts[0], start, 0)
            rates = [plain, at_size(amounts[1], start, 0)]
            rates += [at_size(each, start, plain) for each in amounts[2:]]
            yield f"{{{json.dumps(key)}, {day}, {start}, {{{', '.join(map(repr, rates))}}}}}"


def all_rate_rows(listed: Listed) -> Iterator[str]:
    models = {
        f"{provider.id} {name}": provider.find_model(name, all_providers=providers)
        for provider in providers
        for name in names_for(provider, listed)
    }
    for key, model in sorted(models.items()):
        if model:
            yield from rate_rows(key, model)


def ability_rows(listed: Listed) -> Iterator[str]:
    models = {
        key.removeprefix("gemini/").lower(): entry
        for key, entry in listed.items()
        if entry.get("litellm_provider") in MAKERS and entry.get("mode") in ("chat", "responses")
    }
    for name, entry in sorted(models.items()):
        openai = entry["litellm_provider"] == "openai"
        reasons = bool(entry.get("supports_reasoning"))
        abilities = {
            "max_output_tokens": entry.get("max_output_tokens") or 0,
            "by_openai": openai,
            "reasons": reasons,
            "takes_sampling": entry.get("supports_sampling_params", not (openai and reasons)),
            "needs_cache_marks": bool(entry.get("supports_prompt_cache_breakpoint")),
            "lacks_chat": entry["mode"] == "responses",
            "shutdown_date": entry.get("deprecation_date", ""),
        }
        fields = ", ".join(f".{key} = {json.dumps(value)}" for key, value in abilities.items())
        yield f"{{{json.dumps(name)}, {{{fields}}}}}"


def host_rows() -> Iterator[str]:
    for provider in providers:
        # RE2 has no look-ahead, and a host that two patterns fit goes to the first.
        pattern = re.sub(r"\(\?!(?:[^()]|\([^()]*\))*\)", "", provider.api_pattern)
        yield f"{{{json.dumps(provider.id)}, {json.dumps(pattern)}}}"


def main() -> None:
    with zipfile.ZipFile(sys.argv[1]) as wheel:
        listed = json.loads(wheel.read("litellm/model_prices_and_context_window_backup.json"))
    release = version("genai-prices")
    print(f'constexpr char kTableSource[] = "genai-prices {release}";')
    print(f'constexpr char kTableDate[] = "{RELEASED[release]}";')
    for declaration, rows in (
        ("RateRow kRateRows", all_rate_rows(listed)),
        ("AbilityRow kAbilityRows", ability_rows(listed)),
        ("HostRow kHostRows", host_rows()),
    ):
        print(f"constexpr {declaration}[] = {{", *(f"{row}," for row in rows), "};", sep="\n")


if __name__ == "__main__":
    main()
