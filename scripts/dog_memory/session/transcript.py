"""The client's transcripts: where they are, and what was said and called in them."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import BinaryIO, NamedTuple

from dog_memory.core.errors import DogError
from dog_memory.core.git import git
from dog_memory.core.jsonl import Record, object_at, objects_at, text_at
from dog_memory.core.paths import claude_home, is_inside, is_path, with_tilde
from dog_memory.core.project import Project, find_project
from dog_memory.core.text import decode
from dog_memory.session.prompts import typed_text

MAX_OPEN_CALLS = 200
MAX_REMEMBERED = 200_000
LONG_LINE_BYTES = 2000
CHUNK_BYTES = 1 << 20
# In a line longer than a chunk, a string keeps this much of its start and of its end.
STRING_END_BYTES = 64 * 1024
MAX_SHRUNK_BYTES = 2 * CHUNK_BYTES
# The folder where a session started is named among its first records.
_OPENING_RECORDS = 200
_NOT_TYPED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly")
_REJECTION = "The user doesn't want to"
# Error results of calls that never ran, or that the user stopped.
_NOT_RUN = (_REJECTION, "[Request interrupted", "<tool_use_error>", "PreToolUse:")
# Copies of what was sent to the model: most of a transcript, and never needed.
_REQUEST_LOG = b'{"type":"api-'
_CALL_ID = b'"tool_use_id":"'
_parse = json.JSONDecoder(strict=False).raw_decode


class Said(NamedTuple):
    text: str
    kind: str  # prompt, mid-turn, rejection or answer
    about: str  # the call that was rejected, or the question that was answered
    ts: str
    id: str


class ToolCall:
    outcome = "stopped"  # worked, failed, or stopped: refused, interrupted or never answered
    error = ""

    def __init__(self, use: Record, record: Record, transcript: str) -> None:
        self.id, self.tool = text_at(use, "id"), text_at(use, "name")
        self.cwd, self.branch = text_at(record, "cwd"), text_at(record, "gitBranch")
        self.input = object_at(use, "input")
        self.transcript = transcript  # A subagent has its own.

    @property
    def subject(self) -> str:
        """The command or the path."""
        given = self.input
        subject = given.get("command") or given.get("file_path") or given.get("notebook_path")
        return subject if isinstance(subject, str) else ""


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
        if not project.is_git:
            return os.path.realpath(folder) == project.root
        if not os.path.exists(folder) and any(is_inside(folder, at) for at in worktrees if at):
            return True
        found = find_project(folder)
        is_same = found.common_dir == project.common_dir or found.key == project.key
        # Outside git, find_project answers with the running session's project instead.
        return is_same and found.is_git and is_inside(folder, found.root)

    every = _oldest_first(claude_home("projects"), "*/*.jsonl")
    return [path for path in every if (start := _first_folder(path)) and is_ours(start)]


def with_subagents(transcript: str) -> list[str]:
    return [transcript, *_oldest_first(transcript.removesuffix(".jsonl"), "subagents/*.jsonl")]


def _first_folder(transcript: str) -> str:
    try:
        opening = islice(Transcript(transcript).records(), _OPENING_RECORDS)
        folders = (text_at(record, "cwd") for record in opening)
        return next((each for each in folders if os.path.isabs(each) and is_path(each)), "")
    except OSError:
        return ""


def _oldest_first(folder: str, pattern: str) -> list[str]:
    found = glob.glob(os.path.join(glob.escape(folder), pattern))
    return sorted(filter(os.path.isfile, found), key=os.path.getmtime)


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


class Transcript:
    """One conversation's file, streamed in bounded memory however long its lines are."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.unreadable = 0  # lines that hold no JSON object, such as a cut-off last one
        self._open_calls: dict[str, ToolCall] = {}

    def events(self) -> Iterator[Said | ToolCall]:
        """A call comes when its result does."""
        for line in self._lines():
            if len(line) > LONG_LINE_BYTES and (call := self._plain_success(line)):
                yield call
                continue
            record = self._record(line)
            kind, message = record.get("type"), object_at(record, "message")
            if kind == "assistant":
                for block in objects_at(message, "content"):
                    if block.get("type") == "tool_use":
                        call = ToolCall(block, record, self.path)
                        self._open_calls[call.id] = call
                while len(self._open_calls) > MAX_OPEN_CALLS:
                    yield self._open_calls.pop(next(iter(self._open_calls)))
            elif kind == "user":
                results = [b for b in objects_at(message, "content") if "tool_use_id" in b]
                for result in results:
                    yield from self._answered(record, result)
                # Text beside a result is the client's, unless marked as a comment on an approval.
                if not results or record.get("holdsPersonsWords"):
                    yield from _said(record, _prompt(record, _texts(message, "content")), "prompt")
            elif kind == "attachment" and not record.get("isSidechain"):
                queued = object_at(record, "attachment")
                if queued.get("type") == "queued_command":
                    yield from _said(record, _prompt(queued, _texts(queued, "prompt")), "mid-turn")
        yield from self._open_calls.values()

    def records(self) -> Iterator[Record]:
        return filter(None, map(self._record, self._lines()))

    def _lines(self) -> Iterator[bytes]:
        with open(self.path, "rb", buffering=CHUNK_BYTES) as file:
            while line := file.readline(CHUNK_BYTES):
                if len(line) == CHUNK_BYTES:
                    line = _shrunk(line, file)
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
        call = self._open_calls.get(line[at : line.find(b'"', at)].decode("latin-1"))
        if not call or call.tool == "AskUserQuestion" or line.find(_CALL_ID, at) >= 0:
            return None
        # An error, an interruption and a comment from the user each raise a flag.
        if b'"is_error":true' in head or b'"holdsPersons' in head or line.find(b'":true', at) >= 0:
            return None
        call.outcome = "worked"
        return self._open_calls.pop(call.id)

    def _answered(self, record: Record, result: Record) -> Iterator[Said | ToolCall]:
        details = object_at(record, "toolUseResult")
        call = self._open_calls.pop(text_at(result, "tool_use_id"), None)
        # An edit whose call was lost is still known by its result.
        call = call or ToolCall({"input": {"file_path": details.get("filePath")}}, {}, self.path)
        if result.get("is_error"):
            call.error = "\n".join(_texts(result, "content")).strip()
            reason = _reason_for_rejecting(record, call.error)
            is_refused = reason or record.get("toolDenialKind") or call.error.startswith(_NOT_RUN)
            if not is_refused and record.get("toolCallEnded") != "stopped_during_run":
                call.outcome = "failed"
            yield from _said(record, reason, "rejection", f"{call.tool} {call.subject}".strip())
        elif not details.get("interrupted"):
            call.outcome = "worked"
        if call.tool == "AskUserQuestion":
            yield from _typed_answers(record, details)
        yield call


def _said(record: Record, text: str, kind: str, about: str = "") -> Iterator[Said]:
    if text:
        yield Said(text, kind, about, text_at(record, "timestamp")[:40], text_at(record, "uuid"))


def _prompt(holder: Record, texts: list[str]) -> str:
    """The prompt in a user's record or a mid-turn attachment; "" if no person typed it."""
    if any(map(holder.get, _NOT_TYPED_FLAGS)) or holder.get("commandMode", "prompt") != "prompt":
        return ""
    if object_at(holder, "origin").get("kind") not in (None, "human"):
        return ""
    text = "\n".join(filter(None, map(typed_text, texts)))
    if not text.startswith(("<command-name>", "<command-message>")):
        return text
    name, arguments = (
        text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
        for tag in ("command-name", "command-args")
    )
    return f"{name} {arguments}" if arguments else ""


def _reason_for_rejecting(record: Record, error: str) -> str:
    """What the user typed when refusing a tool call. Rules and hooks refuse with text too."""
    if feedback := text_at(record, "userFeedback").strip():
        return feedback
    if error.startswith(_REJECTION):
        return typed_text(error.partition("the user said:\n")[2])
    by_user = object_at(record, "permissionDecision").get("source") == "user_reject"
    return typed_text(error) if by_user and record.get("holdsPersonsWords") else ""


def _typed_answers(record: Record, details: Record) -> Iterator[Said]:
    for asked in objects_at(details, "questions"):
        question = text_at(asked, "question")
        answer = text_at(object_at(details, "answers"), question)
        labels = (text_at(option, "label") for option in objects_at(asked, "options"))
        # Several picked labels are joined by commas.
        if set(answer.split(", ")) - {"", *", ".join(labels).split(", ")}:
            yield from _said(record, answer, "answer", question)


def _texts(holder: Record, key: str) -> list[str]:
    return [text_at(block, "text") for block in objects_at(holder, key)] or [text_at(holder, key)]


def _shrunk(chunk: bytes, file: BinaryIO) -> bytes:
    """The line of JSON that `chunk` begins, with the middle of each long string cut out."""
    kept, unfinished = b"", b""
    while chunk:
        if len(kept) <= MAX_SHRUNK_BYTES:
            # Spelled so, every quote that is left opens or closes a string.
            text = (unfinished + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
            *pieces, unfinished = map(_without_middle, text.split(b'"'))
            kept += b'"'.join([*pieces, b""])
        chunk = b"" if chunk.endswith(b"\n") else file.readline(CHUNK_BYTES)
    if len(kept) <= MAX_SHRUNK_BYTES:
        return kept + unfinished
    # Very many short values, as in the patch of a huge edit. The message stands before them.
    message, key, _ = kept.partition(b'"toolUseResult":')
    return message + key + b"null}" if key else b"{"


def _without_middle(string: bytes) -> bytes:
    if len(string) <= 2 * STRING_END_BYTES:
        return string
    half_an_escape = string.find(b"\\", STRING_END_BYTES - len(b"\\u0000"), STRING_END_BYTES)
    start = string[: STRING_END_BYTES if half_an_escape < 0 else half_an_escape]
    return start.ljust(STRING_END_BYTES) + b"\\n...\\n" + string[-STRING_END_BYTES:]
