"""The memory tool's files, as a fold of edits. No I/O."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote

from anthropic.lib.tools import ToolError

ROOT = "/memories"
_MAX_LINES = 999_999


@dataclass(frozen=True)
class Edit:
    """`text` is what the edit adds. `old` is what it replaces, and `to` the path that it renames to."""

    command: str
    path: str
    text: str = ""
    old: str = ""
    line: int = 0
    to: str = ""


def clean(path: object) -> str:
    if not isinstance(path, str) or path != ROOT and not path.startswith(ROOT + "/"):
        raise ToolError(f"Path must start with /memories, got: {path}")
    if ".." in unquote(path).replace("\\", "/").split("/") or "\0" in path:
        raise ToolError(f"Path {path} would escape /memories directory")
    return "/" + "/".join(name for name in path.split("/") if name not in ("", "."))


class Files:
    """A directory exists while it holds a file."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def replay(self, edit: Edit) -> None:
        """Apply a past edit as far as it still fits, since one before it may have been withdrawn."""
        if edit.command == "create":
            self.texts.pop(edit.path, None)
        elif edit.command == "insert":
            lines = _lines(self.texts.setdefault(edit.path, ""))
            edit = Edit("insert", edit.path, edit.text, line=min(edit.line, len(lines)))
        with suppress(ToolError):
            self.apply(edit)

    def apply(self, edit: Edit) -> str:
        """Make an edit and return the reply, or raise ToolError and change nothing."""
        match edit.command:
            case "create":
                self._check_free(edit.path, f"File {edit.path} already exists")
                self.texts[edit.path] = edit.text
                return f"File created successfully at: {edit.path}"
            case "str_replace":
                return self._replace(edit)
            case "insert":
                return self._insert(edit)
            case "delete":
                for path in self._movable(edit.path):
                    del self.texts[path]
                return f"Successfully deleted {edit.path}"
            case "rename":
                return self._rename(edit)
        raise ToolError(f"Unknown command: {edit.command}")

    def view(self, path: str, view_range: Sequence[int] | None) -> str:
        if path == ROOT or path not in self.texts and self._under(path):
            return self._directory(path)
        lines = self._text(path).split("\n")
        if len(lines) > _MAX_LINES:
            raise ToolError(f"File {path} exceeds maximum line limit of 999,999 lines.")
        first, last = view_range if view_range and len(view_range) == 2 else (1, -1)
        numbered = _numbered(lines, max(first, 1) - 1, len(lines) if last == -1 else last)
        return f"Here's the content of {path} with line numbers:\n{numbered}"

    def _text(self, path: str) -> str:
        if path not in self.texts:
            raise ToolError(f"The path {path} does not exist. Please provide a valid path.")
        return self.texts[path]

    def _under(self, path: str) -> list[str]:
        return [name for name in self.texts if name == path or name.startswith(path + "/")]

    def _movable(self, path: str) -> list[str]:
        if path == ROOT:
            raise ToolError("The /memories directory itself cannot be deleted or renamed")
        if not (found := self._under(path)):
            raise ToolError(f"The path {path} does not exist")
        return found

    def _check_free(self, path: str, refusal: str) -> None:
        if path == ROOT or self._under(path):
            raise ToolError(refusal)
        if any(path.startswith(name + "/") for name in self.texts):
            raise ToolError(f"A parent of {path} is a file")

    def _directory(self, path: str) -> str:
        sizes = {path: 0}
        for name in sorted(self._under(path)):
            size, below = len(self.texts[name].encode()), name[len(path) + 1 :].split("/")
            sizes[path] += size
            for depth, part in enumerate(below[:2], 1):
                if part.startswith("."):
                    break
                shown = "/".join([path, *below[:depth]]) + "/" * (depth < len(below))
                sizes[shown] = sizes.get(shown, 0) + size
        header = f"Here're the files and directories up to 2 levels deep in {path}, excluding hidden items:"
        return "\n".join([header, *(f"{_size(size)}\t{name}" for name, size in sizes.items())])

    def _replace(self, edit: Edit) -> str:
        text = self._text(edit.path)
        at = text.find(edit.old)
        if at < 0:
            raise ToolError(
                f"No replacement was performed, old_str `{edit.old}` did not appear verbatim in {edit.path}."
            )
        if text.count(edit.old) > 1:
            found = re.finditer(f"(?={re.escape(edit.old)})", text)
            numbers = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in islice(found, 100))
            raise ToolError(
                f"No replacement was performed. Multiple occurrences of old_str `{edit.old}` in lines: {numbers}. "
                "Please ensure it is unique"
            )
        self.texts[edit.path] = text.replace(edit.old, edit.text)
        line = text.count("\n", 0, at)
        snippet = _numbered(self.texts[edit.path].split("\n"), max(line - 2, 0), line + 3)
        return (
            f"The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{snippet}"
        )

    def _insert(self, edit: Edit) -> str:
        lines = _lines(self._text(edit.path))
        if not 0 <= edit.line <= len(lines):
            raise ToolError(
                f"Invalid `insert_line` parameter: {edit.line}. It should be within the range [0, {len(lines)}]."
            )
        lines.insert(edit.line, edit.text.rstrip("\n"))
        self.texts[edit.path] = "\n".join(lines).removesuffix("\n") + "\n"
        return f"The file {edit.path} has been edited."

    def _rename(self, edit: Edit) -> str:
        moved = self._movable(edit.path)
        self._check_free(edit.to, f"The destination {edit.to} already exists")
        if edit.to.startswith(edit.path + "/"):
            raise ToolError(f"The destination {edit.to} lies inside {edit.path}")
        for path in moved:
            self.texts[edit.to + path.removeprefix(edit.path)] = self.texts.pop(path)
        return f"Successfully renamed {edit.path} to {edit.to}"


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _numbered(lines: list[str], start: int, end: int) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[start:end], start + 1))


def _size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:.1f}".removesuffix(".0") + "BKMG"[power]
