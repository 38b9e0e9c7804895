"""PDF, through poppler's pdftotext."""

from __future__ import annotations

import os
import tempfile

from dog_memory.core.programs import find_program, run
from dog_memory.formats.errors import (
    MAX_TEXT,
    NeedsPdfReader,
    Unreadable,
    damaged,
    encrypted,
    too_much_text,
)

TIME_LIMIT = 60
HEADER_BYTES = 1024
COPYING_FORBIDDEN = 3  # pdftotext's exit status


def extract(data: bytes) -> str:
    if b"%PDF-" not in data[:HEADER_BYTES]:
        raise damaged("not a PDF")
    program = find_program("pdftotext")
    if program is None:
        raise NeedsPdfReader("pdftotext is not on PATH; install poppler, or use the Read tool")
    try:
        with tempfile.TemporaryDirectory(prefix="dog-") as folder:
            text = _convert(program, data, folder)
    except OSError as error:
        raise NeedsPdfReader(
            f"pdftotext has no room ({error.strerror}); use the Read tool"
        ) from None
    if not text.strip():
        raise NeedsPdfReader("its pages are images, with no text to extract; use the Read tool")
    return text.replace("\f", "\n").strip("\n") + "\n"


def _convert(program: str, data: bytes, folder: str) -> str:
    """Through files, since older versions read no stdin and a pipe's output has no bound."""
    source, target = os.path.join(folder, "in.pdf"), os.path.join(folder, "out.txt")
    with open(source, "wb") as file:
        file.write(data)
    command = [program, "-enc", "UTF-8", "-eol", "unix", source, target]
    status, _, errors = run(command, timeout=TIME_LIMIT)
    if os.path.exists(target) and os.path.getsize(target) > MAX_TEXT:
        raise too_much_text()
    if status is None:
        raise Unreadable(f"pdftotext did not finish in {TIME_LIMIT} seconds; split it")
    if status == COPYING_FORBIDDEN or (status and b"password" in errors.lower()):
        raise encrypted()
    if status in (126, 127):
        raise NeedsPdfReader("pdftotext does not start; reinstall poppler, or use the Read tool")
    if status:
        raise damaged("pdftotext cannot read it")
    with open(target, "rb") as file:
        return file.read().decode("utf-8", "replace")
