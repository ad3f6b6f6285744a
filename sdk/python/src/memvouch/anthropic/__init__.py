"""A backend for Anthropic's memory tool."""

from ._tool import AsyncMemvouchMemoryTool, MemvouchMemoryTool

__all__ = ["AsyncMemvouchMemoryTool", "MemvouchMemoryTool"]
