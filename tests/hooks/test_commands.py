import pytest

from dog_memory.recall.select import names_of


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("cd web && CI=1 pnpm install -r", ["pnpm install"]),
        ("sudo timeout 5 ./bin/rails db:migrate", ["rails db:migrate"]),
        ("npm run build 2>&1 | tail -5", ["npm run build"]),
        ("pytest tests/test_a.py; pytest -x", ["pytest"]),
        ("python train.py", []),
        ("", []),
    ],
)
def test_a_command_is_named_by_its_program_and_subcommands(line, names):
    assert names_of(line) == names
