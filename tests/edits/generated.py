"""Seeded markdown whose structure is known without parsing it."""

from dataclasses import dataclass

WORDS = ["cache", "deploy", "lint", "schema", "queue", "Größe", "缓存", "`make`", "**bold**", "a|b"]
SCRAPS = [
    *["\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "\f", "\u2028", "\u00a0"],
    *["#", "## ", "- ", "* ", "1. ", "2) ", "```", "````", "~~~", "---", "===", "|", "> "],
    *["<!--", "-->", "<!-- START -->", "<!-- END -->", "<a>", "</a>", "k: v", "!`", "@a.md"],
    *["Tools", "Use yarn.", "word", "缓存。", "🐕", "."],
]


@dataclass
class Generated:
    text: str
    titles: list
    rules: list  # each stands once in the text, as a list item


def scraps(random, most=40):
    return "".join(random.choices(SCRAPS, k=random.randrange(most)))


def markdown(random):
    bullet = random.choice(["- ", "* ", "+ ", " -  "])
    is_setext = random.random() < 0.25
    titles = [f"Topic {letter}" for letter in "ABCDE"[: random.randrange(6)]]
    rules = []

    def sentence():
        return " ".join(["The", *random.choices(WORDS, k=random.randint(2, 5))]) + "."

    def items(prefix_of):
        lines = []
        for number in range(1, random.randint(2, 4)):
            rules.append(f"Keep rule number {len(rules)} in mind.")
            prefix = prefix_of(number)
            child = random.choice([[], [], ["- child"], ["```", "# comment", "```"]])
            lines += [prefix + rules[-1], *(" " * len(prefix) + line for line in child)]
        return "\n".join(lines)

    makers = [
        sentence,
        lambda: f"{sentence()}\n{sentence()}",
        lambda: items(lambda _: bullet),
        lambda: items(lambda number: f"{number}. "),
        lambda: "```sh\n# Topic A\n\n## Fresh\n- not a rule\n```",
        lambda: "````md\n```\n## Topic B\n```\n````",
        lambda: "~~~\nTopic C\n---\n~~~",
        lambda: "<!--\n## Topic A\n-->",
        lambda: "| a | b |\n|---|---|\n| 1 | 2 |",
        lambda: "> " + sentence(),
        lambda: "***",
    ]

    def body():
        return [random.choice(makers)() for _ in range(random.randrange(4))]

    parts = random.choice([[], ["---\nname: x\n# Topic A\n---"]]) + random.choice([[], ["# Title"]])
    parts += body()
    for title in titles:
        parts += [f"{title}\n{'-' * len(title)}" if is_setext else f"## {title}", *body()]
    text = "\n\n".join(parts) + random.choice(["", "\n", "\n", "\n\n"])
    endings = random.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
    text = "".join(random.choice(endings) if each == "\n" else each for each in text)
    return Generated(text, titles, rules)


def is_one_insertion(before, after):
    """Whether `after` is `before` with one run of characters or bytes put in."""
    head = next((n for n, (a, b) in enumerate(zip(before, after)) if a != b), len(before))
    return len(after) > len(before) and after.endswith(before[head:])
