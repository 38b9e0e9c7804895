"""The client's transcripts: where they are, and what was said and called in them."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from dog_memory.core.errors import DogError
from dog_memory.core.git import git
from dog_memory.core.paths import claude_home, is_inside, with_tilde
from dog_memory.core.project import Project, find_project
from dog_memory.core.text import decode, encode
from dog_memory.session.prompts import typed_text

Record = dict[str, Any]

MAX_OPEN_CALLS = 200
MAX_REMEMBERED = 200_000
# The folder where a session started is named among its first records.
_OPENING_RECORDS = 200
_NOT_TYPED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_REJECTION = "The user doesn't want to"
# Error results of calls that never ran, or that the user stopped.
_NOT_RUN = (_REJECTION, "[Request interrupted", "<tool_use_error>", "PreToolUse:")

LONG_LINE_BYTES = 2000
CHUNK_BYTES = 1 << 20
# In a line longer than a chunk, a string keeps this much of its start and of its end.
STRING_END_BYTES = 64 * 1024
MAX_SHRUNK_BYTES = 2 * CHUNK_BYTES
# Copies of what was sent to the model: most of a transcript, and never needed.
_REQUEST_LOG = b'{"type":"api-'
_TOOL_DETAILS = b'"toolUseResult":'
_CALL_ID = b'"tool_use_id":"'
# An error, an interruption and a comment from the user each raise a flag. One search finds any.
_RAISED_FLAG = b'":true'
_HEAD_FLAGS = (b'"is_error":true', b'"holdsPersonsWords"')
_parse = json.JSONDecoder(strict=False).raw_decode


class Said(NamedTuple):
    text: str
    kind: str  # prompt, mid-turn, rejection or answer
    about: str  # the call that was rejected, or the question that was answered
    ts: str
    id: str


class ToolCall(NamedTuple):
    tool: str
    input: dict[str, Any]
    cwd: str = ""
    branch: str = ""
    ts: str = ""
    id: str = ""
    transcript: str = ""  # the path of the conversation's file; a subagent has its own
    outcome: str = "stopped"  # worked, failed, or stopped: refused, interrupted or never answered
    error: str = ""

    @property
    def subject(self) -> str:
        """The command or the path."""
        given = self.input
        subject = given.get("command") or given.get("file_path") or given.get("notebook_path")
        return subject if isinstance(subject, str) else ""

    def ended(self, outcome: str, error: str = "") -> ToolCall:
        return ToolCall(*self[:-2], outcome, error)


def tool_calls(sessions: Iterable[str]) -> Iterator[ToolCall]:
    """The calls in these transcripts and in their subagents', one conversation after another."""
    seen: set[str] = set()  # A forked or resumed session begins with a copy of the one before.
    for path in (path for session in sessions for path in with_subagents(session)):
        try:
            for event in Transcript(path).events():
                if isinstance(event, ToolCall) and event.tool and event.id not in seen:
                    if event.id and len(seen) < MAX_REMEMBERED:
                        seen.add(event.id)
                    yield event
        except OSError:
            continue


def named_transcript(path: str) -> str:
    path = os.path.expanduser(path)
    if not os.path.exists(path) or os.path.isdir(path):
        folder = with_tilde(claude_home("projects"))
        raise DogError(f"{path} is not a file. Give a session's .jsonl from {folder}.")
    return path


def current_transcript() -> str:
    session_id = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if not session_id:
        raise DogError(
            "No session is running here. Give --transcript FILE, or --past for this project's."
        )
    folder = claude_home("projects")
    found = _oldest_first(folder, f"*/{glob.escape(os.path.basename(session_id))}.jsonl")
    if not found:
        raise DogError(
            f"This session has no transcript in {with_tilde(folder)}. Go by the conversation."
        )
    return found[-1]


def project_transcripts(project: Project) -> list[str]:
    """Oldest first. The client's folder names are ambiguous, so each transcript is asked."""
    listing = git(project.root, "worktree", "list", "--porcelain") if project.is_git else ""
    worktrees = [line.partition("worktree ")[2] for line in (listing or "").splitlines()]

    @cache
    def is_ours(folder: str) -> bool:
        was_worktree = any(is_inside(folder, root) for root in worktrees if root)
        return _belongs(folder, project) or (was_worktree and not os.path.exists(folder))

    every = _oldest_first(claude_home("projects"), "*/*.jsonl")
    return [path for path in every if (start := _start(path)) and is_ours(start)]


def with_subagents(transcript: str) -> list[str]:
    return [transcript, *_oldest_first(transcript.removesuffix(".jsonl"), "subagents/*.jsonl")]


def _belongs(folder: str, project: Project) -> bool:
    if not project.is_git:
        return os.path.realpath(folder) == project.root
    found = find_project(folder)
    # Outside git, find_project answers with the running session's project instead.
    if not found.is_git or not is_inside(folder, found.root):
        return False
    return found.common_dir == project.common_dir or found.key == project.key


def _start(transcript: str) -> str:
    try:
        opening = islice(Transcript(transcript).records(), _OPENING_RECORDS)
        folders = (_string(record, "cwd") for record in opening)
        return next((each for each in folders if os.path.isabs(each) and "\0" not in each), "")
    except OSError:
        return ""


def _oldest_first(folder: str, pattern: str) -> list[str]:
    found = glob.glob(os.path.join(glob.escape(folder), pattern))
    return sorted(filter(os.path.isfile, found), key=os.path.getmtime)


class Transcript:
    """One conversation's file, streamed in bounded memory however long its lines are."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.unreadable = 0  # lines that hold no JSON object, such as a cut-off last one
        self._open_calls: dict[bytes, ToolCall] = {}

    def events(self) -> Iterator[Said | ToolCall]:
        """A call comes when its result does."""
        for line in self._lines():
            if len(line) > LONG_LINE_BYTES and (call := self._plain_success(line)):
                yield call
                continue
            record = self._record(line)
            kind, content = record.get("type"), _member(record.get("message"), "content")
            if kind == "assistant":
                yield from self._note_calls(record, _items(content))
            elif kind == "user":
                results = [b for b in _items(content) if _member(b, "type") == "tool_result"]
                for result in results:
                    yield from self._answered(record, result)
                # Text beside a result is the client's, unless marked as a comment on an approval.
                if not results or record.get("holdsPersonsWords"):
                    yield from _said(record, _prompt_in(record, content), "prompt")
            elif kind == "attachment" and not record.get("isSidechain"):
                queued = record.get("attachment", {})
                if _member(queued, "type") == "queued_command":
                    yield from _said(record, _prompt_in(queued, queued.get("prompt")), "mid-turn")
        yield from self._open_calls.values()

    def records(self) -> Iterator[Record]:
        return filter(None, map(self._record, self._lines()))

    def _lines(self) -> Iterator[bytes]:
        with open(self.path, "rb", buffering=CHUNK_BYTES) as file:
            while line := file.readline(CHUNK_BYTES):
                if len(line) == CHUNK_BYTES:
                    line = _shrunk(_chunks_of_line(line, file))
                if not line.startswith(_REQUEST_LOG):
                    yield line

    def _record(self, line: bytes) -> Record:
        text = decode(line, lossy=True).lstrip("\0 \t\r\n")
        try:
            record, end = _parse(text)
        except (ValueError, RecursionError):
            record, end = None, 0
        is_object = isinstance(record, dict)
        self.unreadable += "{" in text[end:] if is_object else bool(text)
        return record if is_object else {}

    def _plain_success(self, line: bytes) -> ToolCall | None:
        """The call that a long line says worked, told without parsing its output."""
        at = line.find(_CALL_ID, 0, LONG_LINE_BYTES) + len(_CALL_ID)
        head = line[:at]
        if at < len(_CALL_ID) or b'"type":"user"' not in head or not line.endswith(b"}\n"):
            return None
        call = self._open_calls.get(call_id := line[at : line.find(b'"', at)])
        if not call or call.tool == "AskUserQuestion" or any(map(head.__contains__, _HEAD_FLAGS)):
            return None
        if line.find(_RAISED_FLAG, at) >= 0 or line.find(_CALL_ID, at) >= 0:
            return None
        return self._open_calls.pop(call_id).ended("worked")

    def _note_calls(self, record: Record, blocks: list[Any]) -> Iterator[ToolCall]:
        for block in blocks:
            if _member(block, "type") != "tool_use":
                continue
            given, call_id = block.get("input"), _string(block, "id")
            self._open_calls[encode(call_id)] = ToolCall(
                _string(block, "name"),
                given if isinstance(given, dict) else {},
                _string(record, "cwd"),
                _string(record, "gitBranch"),
                _string(record, "timestamp"),
                call_id,
                self.path,
            )
            if len(self._open_calls) > MAX_OPEN_CALLS:
                yield self._open_calls.pop(next(iter(self._open_calls)))

    def _answered(self, record: Record, result: Record) -> Iterator[Said | ToolCall]:
        details = record.get("toolUseResult")
        call = self._open_calls.pop(encode(_string(result, "tool_use_id")), None)
        # An edit whose call was lost is still known by its result.
        call = call or ToolCall("", {"file_path": _string(details, "filePath")})
        if not result.get("is_error"):
            yield call if _member(details, "interrupted") else call.ended("worked")
            if call.tool == "AskUserQuestion":
                yield from _own_answers(record, details)
            return
        error = "\n".join(_texts_in(result.get("content"))).strip()
        reason = _reason_for_rejecting(record, error)
        is_stopped = record.get("toolDenialKind") or error.startswith(_NOT_RUN)
        is_stopped = is_stopped or reason or record.get("toolCallEnded") == "stopped_during_run"
        yield call if is_stopped else call.ended("failed", error)
        yield from _said(record, reason, "rejection", f"{call.tool} {call.subject}".strip())


def _said(record: Record, text: str, kind: str, about: str = "") -> Iterator[Said]:
    if text:
        yield Said(text, kind, about, _string(record, "timestamp")[:40], _string(record, "uuid"))


def _prompt_in(holder: Record, content: Any) -> str:
    """The prompt in a user's record or a mid-turn attachment; "" if no person typed it."""
    if any(map(holder.get, _NOT_TYPED_FLAGS)) or holder.get("commandMode", "prompt") != "prompt":
        return ""
    if _member(holder.get("origin"), "kind") not in (None, "human"):
        return ""
    text = "\n".join(filter(None, map(typed_text, _texts_in(content))))
    if not text.startswith(("<command-name>", "<command-message>")):
        return text
    name, arguments = (
        text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
        for tag in ("command-name", "command-args")
    )
    return f"{name} {arguments}" if arguments else ""


def _reason_for_rejecting(record: Record, error: str) -> str:
    """What the user typed when refusing a tool call. Rules and hooks refuse with text too."""
    if feedback := _string(record, "userFeedback").strip():
        return feedback
    if error.startswith(_REJECTION):
        return typed_text(error.partition("the user said:\n")[2])
    by_user = _member(record.get("permissionDecision"), "source") == "user_reject"
    return typed_text(error) if by_user and record.get("holdsPersonsWords") else ""


def _own_answers(record: Record, details: Any) -> Iterator[Said]:
    """The answers to AskUserQuestion that were typed, and not picked."""
    for asked in _items(_member(details, "questions")):
        question = _string(asked, "question")
        answer = _string(_member(details, "answers"), question)
        labels = (_string(option, "label") for option in _items(_member(asked, "options")))
        # Several picked labels are joined by commas.
        if set(answer.split(", ")) - {"", *", ".join(labels).split(", ")}:
            yield from _said(record, answer, "answer", question)


def _member(value: Any, key: str) -> Any:
    """`value[key]`, or None: no part of a transcript is sure to have the expected shape."""
    return value.get(key) if isinstance(value, dict) else None


def _string(value: Any, key: str) -> str:
    text = value.get(key) if isinstance(value, dict) else None
    return text if isinstance(text, str) else ""


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _texts_in(content: Any) -> list[str]:
    return [content] if isinstance(content, str) else [_string(b, "text") for b in _items(content)]


def _chunks_of_line(chunk: bytes, file: BinaryIO) -> Iterator[bytes]:
    """The line that `chunk` begins, spelled so that every quote opens or closes a string."""
    while chunk:
        is_last = chunk.endswith(b"\n")
        chunk = chunk.replace(b"\\\\", b"\\u005c")
        if chunk.endswith(b"\\"):
            escaped = file.read(1)
            chunk += b"u005c" if escaped == b"\\" else escaped
            is_last = escaped == b"\n"
        yield chunk.replace(b'\\"', b"\\u0022")
        chunk = b"" if is_last else file.readline(CHUNK_BYTES)


def _shrunk(chunks: Iterator[bytes]) -> bytes:
    """A line of JSON with the middle of each long string cut out."""
    kept = bytearray()
    string: bytes | None = None
    for chunk in chunks:
        if len(kept) > MAX_SHRUNK_BYTES:
            continue
        for number, piece in enumerate(chunk.split(b'"')):
            if number and string is None:
                string = b""
            elif number and string is not None:
                kept += b'"' + string + b'"'
                string = None
            if string is None:
                kept += piece
            else:
                string = _ends_of(string + piece)
    if len(kept) <= MAX_SHRUNK_BYTES:
        return bytes(kept)
    # Very many short values, as in the patch of a huge edit. The message stands before them.
    message, found, _ = kept.partition(_TOOL_DETAILS)
    return bytes(message + found + b"null}") if found else b"{"


def _ends_of(string: bytes) -> bytes:
    if len(string) <= 2 * STRING_END_BYTES:
        return string
    start = string[:STRING_END_BYTES]
    half_an_escape = start.find(b"\\", -len(b"\\u0000"))
    if half_an_escape >= 0:
        start = start[:half_an_escape]
    return start.ljust(STRING_END_BYTES) + b"\\n...\\n" + string[-STRING_END_BYTES:]
