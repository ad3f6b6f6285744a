"""Moving in from Mem0. This needs no extra, since the caller brings the Mem0 object."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from typing import Any

from ._adapter import everything, segment
from ._client import Client
from ._errors import InvalidError
from ._types import JSON, ImportReport, Space, segments

__all__ = ["copy_from"]

# Fields that a memory has a place of its own for, or that Mem0 derives.
_NOT_METADATA = {"id", "memory", "data", "hash", "metadata", "created_at", "text_lemmatized", "score"}


def copy_from(
    source: Any, client: Client, *, prefix: Space = "mem0", filters: Mapping[str, Any] | None = None
) -> ImportReport:
    """Import all of a `mem0.Memory`, or all that `filters` match. A hosted `mem0.MemoryClient` needs filters.

    Each user's memories go to a space under `prefix`, keyed by their Mem0 id. Repeating it is safe.
    """
    if hasattr(source, "vector_store"):
        rows = _own(source.vector_store, filters)
    elif filters:
        rows = _hosted(source, filters)
    else:
        raise InvalidError('the hosted Mem0 lists nothing without filters; give some, such as {"user_id": "*"}')
    return client.import_rows(_row(row, segments(prefix)) for row in rows)


def _own(vector_store: Any, filters: Mapping[str, Any] | None) -> Iterator[JSON]:
    # Memory.get_all lists one owner at a time, and nothing lists the owners.
    def first(limit: int) -> Sequence[Any]:
        found = vector_store.list(filters=dict(filters or {}), top_k=limit)
        return list(found[0] if found and isinstance(found[0], list | tuple) else found or ())

    return ({**point.payload, "id": point.id} for point in everything(first))


def _hosted(source: Any, filters: Mapping[str, Any]) -> Iterator[JSON]:
    for number in count(1):
        page = source.get_all(filters=dict(filters), page=number, page_size=100)
        yield from page["results"]
        if not page.get("next"):
            return


def _row(row: JSON, prefix: tuple[str, ...]) -> JSON:
    fields = {name: value for name, value in row.items() if name not in _NOT_METADATA and value is not None}
    user, created, last_day = row.get("user_id"), row.get("created_at"), row.get("expiration_date")
    return {
        "space": (*prefix, segment(str(user))) if user else prefix,
        "key": str(row["id"]),
        "text": row.get("memory") or row.get("data"),
        "metadata": {**(row.get("metadata") or {}), **fields},
        "created_at": datetime.fromisoformat(created).astimezone() if created else None,
        "expires_at": _end_of(last_day) if last_day else None,
    }


def _end_of(day: str) -> datetime:
    return datetime.combine(date.fromisoformat(day[:10]), time(), UTC) + timedelta(days=1)
