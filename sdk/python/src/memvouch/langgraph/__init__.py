"""A store and a checkpointer for LangGraph."""

from ._saver import MemvouchSaver
from ._store import LabelledItem, MemvouchStore

__all__ = ["LabelledItem", "MemvouchSaver", "MemvouchStore"]
