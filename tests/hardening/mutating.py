"""Seeded changes to good input. DOG_FUZZ_ROUNDS makes a run longer, DOG_FUZZ_SEED another one."""

import json
import os
import random

from tests.formats.test_fuzz import mangled

ODD_WORDS = [
    *"\0\r\n\t\x0c\x1b\x85\u2028\ufeff\u202e\u0301\ud800\udc80²٣İß缓🐕",
    *"\"'`\\/*[](){}<>|&;$#~%-=:.,@ ",
    *("", "\r\n", "\n\n", "~\0", "~\ud800", "~nobody", "../..", "%s", "{0}", "\\u", "$(", "${"),
    *("--", "---\n", "```", "\n```\n", "~~~", "<!--", "-->", "\n# ", "\n- ", "\n1. ", "\n===\n"),
    *("\n    ", "<a>", "</a>", "!`", " OR ", "NEAR(", "[z-a]", "9" * 30, "x" * 300, "x/" * 3000),
    *("-1", "1e999", "0000-00-00", "9999-12-31T23:59:59-23:59", "token=", "://a:b@", "[REDACTED]"),
]
ODD_VALUES = [None, True, False, 0, -1, 1.5, 10**30, float("nan"), [], {}, [[]], [None], {"": {}}]


def chances(total, name, share=1.0):
    """A source of chance for each round. Inputs that cost more get a `share` of the rounds."""
    seed = os.environ.get("DOG_FUZZ_SEED", "")
    return (random.Random(f"{seed} {name} {n}") for n in range(max(int(total * share), 1)))


def odd_text(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.choice([0, len(text), *chance.choices(range(len(text) + 1), k=4)])
        end = start + chance.choice([0, 0, 0, 1, 5, len(text)])
        copied = text[chance.randint(0, len(text)) :][:20]
        text = text[:start] + chance.choice([*chance.choices(ODD_WORDS, k=3), copied]) + text[end:]
    return text


def odd_value(value, chance):
    """`value` with one part, at any depth, changed, dropped, renamed or of another type."""
    roll = chance.random()
    if value and isinstance(value, (dict, list)) and roll > 0.1:
        changed = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if roll > 0.25:
            changed[key] = odd_value(value[key], chance)
        elif roll > 0.18 and isinstance(value, dict):
            changed[chance.choice([key.upper(), odd_text(key, chance)])] = changed.pop(key)
        else:
            del changed[key]
        return changed
    if isinstance(value, str) and roll > 0.3:
        return odd_text(value, chance)
    return chance.choice([*chance.choices(ODD_VALUES, k=3), chance.choice(ODD_WORDS), [value]])


def odd_json(value, chance):
    """One line of JSON: mostly valid with odd values, now and then with damaged bytes."""
    for _ in range(chance.randint(1, 3)):
        value = odd_value(value, chance)
    text = json.dumps(value, ensure_ascii=chance.random() < 0.5, separators=(",", ":"))
    data = text.encode("utf-8", "backslashreplace")
    return mangled(data, chance) if chance.random() < 0.2 else data


def odd_lines(values, chance):
    lines = [
        odd_json(each, chance)
        if chance.random() < 0.6
        else json.dumps(each, indent=chance.choice([None, None, 2])).encode()
        for each in values
    ]
    return b"".join(line + chance.choice([*[b"\n"] * 6, b"\r\n", b"\r", b""]) for line in lines)


def odd_file(text, chance):
    codec = chance.choice([*["utf-8"] * 6, "utf-16", "utf-16-be", "gb18030", "cp1252"])
    data = odd_text(text, chance).encode(codec, "replace")
    return mangled(data, chance) if chance.random() < 0.2 else data


def odd_argument(text, chance):
    """As a shell can pass it: without NUL, and with surrogates only for undecodable bytes."""
    return odd_text(text, chance).replace("\0", "").replace("\ud800", "\udcff")
