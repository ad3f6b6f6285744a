"""A session and run hooks for the OpenAI Agents SDK."""

from ._hooks import MemvouchHooks
from ._session import MemvouchSession

__all__ = ["MemvouchHooks", "MemvouchSession"]
