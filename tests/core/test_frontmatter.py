import pytest

from dog_memory.core import frontmatter


def fields(block, fence="---"):
    return frontmatter.fields_of(f"{fence}\n{block}\n{fence}\nBody\n")


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (">-\n  Two\n  lines", "Two lines"),
        ("|  # why\n  # Not a comment\n  dog: false\n# a comment", "# Not a comment dog: false"),
        ("Plain\n  and wrapped # comment", "Plain and wrapped"),
        ("\n  On the next line", "On the next line"),
        ("'It''s # here' # not this", "It's # here"),
        ('"A \\"b\\" caf\\u00e9\n  wrapped"', 'A "b" café wrapped'),
        ('"caf\\xE9 \\U0001F415\\\n  \\ and\n  #1"\n# a comment\n', "café 🐕 and #1"),
        ('He said "go"', 'He said "go"'),
        ('"A" and "B"', '"A" and "B"'),
        ("[WIP] C# notes: one", "[WIP] C# notes: one"),
        ("&name !!str 12", "12"),
        ('"never closed', '"never closed'),
    ],
)
def test_a_title_reads_as_its_author_meant(written, title):
    read = fields(f"title: {written}\nlast edited: today\nafter: x")
    assert (frontmatter.title_in(read), read["after"]) == (title, ["x"])
    assert not frontmatter.opts_out(read)


@pytest.mark.parametrize(
    "written",
    [
        *("[a b, 'c']  # two", '[\n  "a b", # first\n  c,\n]', "a b, c", "[#a b, #c]"),
        *("\n- a b\n# none\n- 'c'", " # two\n  - a\n    b\n  -\n    c", "\n  [a b, c]"),
    ],
)
def test_lists_are_read_in_every_style(written):
    assert frontmatter.keywords_of("", fields(f"tags: {written}")) == ["a b", "c"]


@pytest.mark.parametrize(
    "block",
    [
        *("dog: false # mine", "Dog: 'No'", "dog:false", "dog:\n  off", "# a\n  dog: false"),
        *('{"title": "A, b", "dog":false}', "{\n  tags: [a],\n  dog: false\n}", "dog: !!bool no"),
        "{dog: !!bool 'false'}",
        *("title: 'open\ndog: false", "tags: [open\ndog: false", "a: b\r\ndog: false\r"),
    ],
)
def test_every_spelling_of_the_opt_out_counts(block):
    assert frontmatter.opts_out(fields(block))


@pytest.mark.parametrize("block", ["pet:\n  dog: false", "{pet: {dog: false}}", "# dog: false"])
def test_another_fields_dog_is_no_opt_out(block):
    assert not frontmatter.opts_out(fields(block))


def test_a_hash_at_the_end_of_a_word_starts_no_comment():
    assert fields("tags: [C# basics, F#]")["tags"] == ["C# basics", "F#"]


def test_nested_fields_and_toml():
    assert fields("meta:\n  type: user\nmore: {a: 1}") == {"meta.type": ["user"], "more.a": ["1"]}
    toml = 'title = "A" # b\ndog = false\n[taxonomies]\ntags = [\n"x",\n"y"\n]'
    assert fields(toml, "+++") == {"title": ["A"], "dog": ["false"], "tags": ["x", "y"]}


def test_dividers_around_prose_stay_in_the_body():
    assert frontmatter.body_of("---\nname: a\n...\n\nText\n") == "Text"
    assert frontmatter.body_of("---\nSome prose.\n---\nText") == "---\nSome prose.\n---\nText"
