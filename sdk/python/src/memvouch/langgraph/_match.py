"""LangGraph's filters and namespace patterns, with the meaning that InMemoryStore gives them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

from .._errors import InvalidError

Test = Callable[[Any], bool]

_EQUALITY = {"$eq": operator.eq, "$ne": operator.ne}
_ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def fields_test(wanted: Mapping[str, Any]) -> Test:
    """Compile a filter, so that a mistake in it raises even when there is nothing to match."""
    tests = {name: _test(value) for name, value in wanted.items()}
    return lambda value: isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(name.startswith("$") for name in wanted):
            return fields_test(wanted)
        tests = [_operator(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        each = [_test(element) for element in wanted]
        return lambda value: (
            isinstance(value, list) and len(value) == len(each) and all(map(operator.call, each, value))
        )
    return _operator("$eq", wanted)


def _operator(name: str, operand: Any) -> Test:
    if name in _EQUALITY:
        return lambda value: bool(_EQUALITY[name](value, operand))
    if name not in _ORDER:
        raise InvalidError(f"Unsupported operator: {name}; use one of {', '.join(_EQUALITY | _ORDER)}")

    def ordered(value: Any) -> bool:
        try:
            return bool(_ORDER[name](float(value), float(operand)))
        except (TypeError, ValueError):
            # InMemoryStore raises here. Like the SQL stores, compare texts such as dates, and let nothing else match.
            return isinstance(value, str) and isinstance(operand, str) and bool(_ORDER[name](value, operand))

    return ordered


def meets(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    if condition.match_type not in ("prefix", "suffix"):
        raise InvalidError(f"Unsupported match type: {condition.match_type}; use prefix or suffix")
    path = condition.path
    if len(namespace) < len(path):
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    return all(wanted in ("*", label) for wanted, label in zip(path, namespace[start:], strict=False))
