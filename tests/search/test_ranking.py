import pytest

from dog_memory.search import query as queries
from dog_memory.search.index import Index, Selection
from dog_memory.search.query import Query
from dog_memory.search.rank import rank
from dog_memory.search.words import fold


def ranked(text, *documents):
    """The positions of the documents that match, best first. A tie would go to the last."""
    index = Index("test")
    for document in documents:
        fields = {"title": "", "body": "", **document}
        index.add(**fields, folded=fold(f"{fields['title']} {fields['body']}"))
    index.commit()
    hits = rank([Selection(index)], Query(text, [index]), 10)
    index.close()
    return [hit.row - 1 for hit in hits]


@pytest.mark.parametrize(
    ("text", "better", "worse"),
    [
        ("bun", {"title": "Use bun"}, {"title": "Scripts", "body": "run by bun", "tags": "bun"}),
        ("vim undo", {"title": "Undo", "tags": "vim git"}, {"title": "Undo", "tags": "git vim"}),
        ("pool size", {"body": "the pool size grows"}, {"body": "size grows the pool"}),
        ("remove old logs", {"title": "Remove logs"}, {"title": "Delete logs"}),
        ("db", {"title": "db dumps"}, {"title": "database dumps"}),
        ("slow login", {"cues": "slow login\nred badge"}, {"cues": "slow badge\nred login"}),
    ],
)
def test_of_two_matches_the_closer_leads(text, better, worse):
    assert ranked(text, better, worse) == [0, 1]


@pytest.mark.parametrize("text", ["k8s", "kuberentes", "kubernets", "kubernetess", "kubernetis"])
def test_short_forms_and_typos_are_understood(text):
    assert ranked(text, {"title": "Kubernetes probes"}, {"title": "Docker layers"}) == [0]


def test_a_known_word_is_never_corrected():
    assert ranked("trail", {"title": "Audit trail"}, {"title": "Free trial"}) == [0]


def test_a_short_word_of_a_sentence_is_not_taken_for_a_typo():
    sentence = "roughly how many gigs does the nightly production backup occupy on disk"
    assert ranked(sentence, {"title": "git hooks"}) == []


def test_the_best_match_is_found_when_every_word_is_too_common_to_rank(monkeypatch):
    monkeypatch.setattr(queries, "MATCH_BUDGET", 20)
    crowd = [
        {"title": f"Note {n}", "body": "cache and queue among other words"} for n in range(200)
    ]
    assert ranked("cache queue", {"title": "Cache the queue"}, *crowd)[0] == 0
