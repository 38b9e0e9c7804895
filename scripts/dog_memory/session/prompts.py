"""What the user typed, apart from what programs send in the user's name and what was pasted."""

from __future__ import annotations

# How the prompts begin that the client, its hooks and other agents write.
NOT_TYPED = (
    *("<task-notification", "<teammate-message", "<cross-session-message", "<agent-message"),
    *("<channel ", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>"),
    *("[SYSTEM NOTIFICATION", "[Request interrupted by user"),
    *("Another Claude session sent a message", "A peer session sent a message"),
    *("The coordinator sent a message", "<hook_prompt", "<subagent_notification"),
    "This session is being continued from a previous conversation",
)
# And how they go on after the name of an event or a plugin, as in "Stop hook feedback:".
_AFTER_A_SENDER = ("hook feedback:", "hook additional context:", "plugin sent a message")
_INJECTED_ELEMENTS = (
    *("system-reminder", "user-prompt-submit-hook"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics"),
)
# People speak before or after what they paste, so a long prompt is judged by its two ends.
END_LENGTH = 800
PLACEHOLDER = " … "
QUOTES = (("`", "`"), ('"', '"'), ("“", "”"), ("「", "」"), (" '", "' "))
MACHINE_STARTS = (
    *"\t>$#@{}<[|+=●✕✓^",
    *("  ", "//", "/*", "--", "at ", "npm err", "npm warn", "traceback", "fail ", "caused by"),
)
LOG_LABELS = ("error", "exception", "warning", "warn", "fatal", "hint", "help", "panic", "todo")
CODE_SYMBOLS = "{}[]()<>=;|\\"
SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")


def typed_text(prompt: str) -> str:
    """`prompt` less what the client put into it; "" if no person typed it."""
    if "</" in prompt:
        for tag in _INJECTED_ELEMENTS:
            prompt = _without_element(prompt, tag)
    prompt = prompt.strip()
    after_name = prompt[:200].removeprefix("The ").partition(" ")[2]
    return "" if prompt.startswith(NOT_TYPED) or after_name.startswith(_AFTER_A_SENDER) else prompt


def own_sentences(prompt: str) -> list[str]:
    """Lower-case sentences with their closing marks; quoted spans become a placeholder."""
    text = "\n".join(_without_element(prompt, "pasted_content").split("```")[::2]).strip()
    if len(text) > 2 * END_LENGTH:
        head, tail = text[:END_LENGTH], text[-END_LENGTH:]
        text = head.rsplit("\n", 1)[0] + "\n" + tail.split("\n", 1)[-1]
    lines = (_unquoted(line) for line in text.lower().replace("’", "'").splitlines())
    text = "\n".join(line for line in lines if not _is_machine_text(line))
    for end in SENTENCE_ENDS:
        text = text.replace(end, end + "\n")
    return [sentence.strip() for sentence in text.splitlines() if sentence.strip()]


def _without_element(text: str, tag: str) -> str:
    """`text` less each <tag>…</tag> that the client wrapped around something."""
    kept, *opened = text.split(f"<{tag}")
    pieces = [kept]
    for piece in opened:
        _, closed, rest = piece.partition(f"</{tag}")
        pieces.append(rest.partition(">")[2] if closed else f"<{tag}{piece}")
    return "".join(pieces)


def _unquoted(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    line = f" {line.strip()} "
    for opening, closing in QUOTES:
        kept = []
        while True:
            before, _, rest = line.partition(opening)
            _, closed, after = rest.partition(closing)
            if not closed:
                break
            kept.append(before)
            line = after
        line = PLACEHOLDER.join([*kept, line])
    return indent + line.strip()


def _is_machine_text(line: str) -> bool:
    if line.startswith(MACHINE_STARTS) or line.endswith(("{", ");")):
        return True
    if line[:4].isdigit() or (line[:2].isdigit() and line[2:3] == ":"):
        return True
    label, colon, _ = line.partition(":")
    if colon and " " not in label and label.partition("[")[0].endswith(LOG_LABELS):
        return True
    if ": error" in line or ": warning" in line:
        return True
    return sum(map(line.count, CODE_SYMBOLS)) > 2 + len(line) // 12
