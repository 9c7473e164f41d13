"""Checks JSON against the types that a provider's SDK declares for its requests."""

import collections.abc
import types
import typing

import typing_extensions

WRAPPERS = (typing_extensions.Required, typing_extensions.NotRequired, typing.Annotated)


def objections(value, kind, place="request"):
    """Empty when the value is of that type. A key that the type lacks is an objection."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return objections(value, kind.__value__, place)
    if origin in WRAPPERS:
        return objections(value, inner[0], place)
    if origin in (typing.Union, types.UnionType):
        return min((objections(value, each, place) for each in inner), key=len)
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        return fields_objections(value, kind, place)
    if origin in (list, collections.abc.Iterable) and isinstance(value, list):
        return [found for item in value for found in objections(item, inner[0], f"{place}[]")]
    if origin is typing.Literal:
        fits = value in inner
    elif origin is dict or kind in (str, int, float, bool, object, type(None)):
        fits = isinstance(value, (int, float) if kind is float else origin or kind)
    else:
        fits = False
    return [] if fits else [f"{place} is no {kind}"]


def fields_objections(value, kind, place):
    fields = typing_extensions.get_type_hints(kind, include_extras=True)
    required = {name for name, each in fields.items() if typing.get_origin(each) is WRAPPERS[0]}
    found = [f"{place} lacks {name}" for name in required - value.keys()]
    found += [f"{place}.{name} is unknown" for name in value.keys() - fields.keys()]
    for name in value.keys() & fields.keys():
        found += objections(value[name], fields[name], f"{place}.{name}")
    return found
