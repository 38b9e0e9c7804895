"""The sentences of docs/reference.md on what a trigger fires on."""

import json
from pathlib import Path

import pytest

from dog_memory.core.project import Project
from dog_memory.triggers.calls import Attempt
from dog_memory.triggers.matching import History, Trigger
from dog_memory.triggers.trigger import read

# Each paragraph is a trigger, then lines that it holds (+) and lines that it lets pass (-).
LINES = r"""
{"run": "npm install|i"}
+ /usr/bin/npm install
+ npx npm@10 i lodash
+ npm --prefix web install
+ sudo -E env A=1 npm i
+ npm install left-pad --version 1
- npm run install
- npm install --help
- npm install --version
- NPM install
- echo npm install
- pnpm install
- dog search npm install

{"run": "python -m pip install"}
+ python3.12 -m pip install x
- pip install x

{"run": "pip3 install"}
+ pip install x
+ .venv/bin/python -m pip install x
- uv pip install x

{"run": ["source|. */activate", "*/tsc", "curl *_TOKEN=*"]}
+ . .venv/bin/activate
+ tsc
+ API_TOKEN=a curl

{"run": "python2"}
+ python2.7 a.py
- python3 a.py

{"run": "sudo"}
+ ls && sudo ls
- sudo dog doctor

{"run": "dog|python|cat"}
- "$ROOT/scripts/dog" forget a
- cat d.json | dog save -

{"run": "git push --force|-f"}
+ git -C app push -uf origin x
+ git push origin x --force=yes
- git push --force-with-lease
- git stash push -f
- git push -F
- git push $FORCE
- git push && rm -f a

{"run": "git commit -n|--no-verify"}
+ git commit -anm x
- git commit -m"no"
- git commit -m "-n is for --no-verify"

{"run": "rm -rf dist"}
+ rm -fr ./dist/
+ rm -r -f dist
- rm -r dist
- rm -rf dist/cache

{"run": "deploy --env=prod"}
+ deploy --env prod
+ deploy --env=prod
- deploy --env production
- deploy prod --env

{"run": "deploy --env prod"}
+ deploy --env=prod

{"run": "go test", "unless": "-count=1"}
+ go test -count=10
+ go test ./...
- go test -count 1

{"run": "go test -c|-race"}
- go test -count=1 -run A -tags a

{"run": "mysql -p*"}
+ mysql -u me -psecret
- mysql --port 1

{"run": "rails db:* RAILS_ENV=production"}
+ RAILS_ENV=production bin/rails db:drop
+ bundle exec rails db:drop RAILS_ENV=production
+ export RAILS_ENV=production; rails db:drop
- RAILS_ENV=production true; rails db:drop

{"run": "git add ... ."}
+ git add a ./ b
- git add ./a

{"run": "yarn $"}
+ yarn --frozen-lockfile
+ yarn --cwd web 2>&1
- yarn test

{"run": "psql -c 'DROP TABLE *'"}
+ psql -c "DROP TABLE users"
- psql -c "SELECT 1"

{"run": "./scripts/deploy.sh"}
+ bash scripts/deploy.sh
- cat scripts/deploy.sh

{"run": "scripts/*.sh"}
+ ./scripts/a.sh
- tools/a.sh

{"run": "make pack", "unless": ["MODE=ci", "-n"]}
+ MODE=ci make lint && make pack
+ MODE=dev make pack
- make MODE=ci pack
- env MODE=ci nice make -j4 pack
- MODE=ci bash -c 'make pack'
- make -kn pack

{"run": "pytest", "unless": "uv run"}
+ uv run ruff check && python -m pytest
+ poetry run pytest
- ~/bin/uv run --frozen python -m pytest

{"run": "pytest", "unless": "python3 -m"}
- python -m pytest

{"run": "git commit -m|--message|-F", "without": "^(feat|fix)\\b"}
+ git commit -am 'Add a fix'
+ git -C "$DIR" commit -m wip
+ git commit -m "$(cat <<E⏎wip⏎fix: a⏎E⏎)"
+ git commit -F - <<E⏎wip⏎E
+ git commit -m "$(printf 'wip\n\n%s' fix)"
- git commit -m "$(printf '%s\n' 'fix: a' b)"
+ git commit -m wip -- "$FILE"
- git commit --message=fix
- git commit -m"fix: a"
- git commit -F - <<E⏎fix: a⏎E
- git commit -m "$(cat message.txt)"
- git commit --message="$TEXT"

{"run": "git commit", "without": "^fix"}
+ git -C "$DIR" commit -m wip
- git commit -am "$TEXT"
- git commit -m"$TEXT"

{"run": "git commit", "with": "(?i)co-authored-by"}
+ git commit -m a -m "Co-Authored-By: b"
- git commit -m a; echo Co-Authored-By

{"run": "git commit", "needs": ["make check", "pytest"]}
+ git commit; make check
+ pytest --version; git commit
- uv run pytest | tail && git commit

{"run": "git commit", "branch": "main|release/*"}
+ git commit
+ git checkout -b a && git switch release/1 && git commit
+ git checkout -- a && git commit
- git checkout -b topic && git commit
- git switch topic; git commit

{"edit": "src/generated/"}
+ echo a > src/generated/a
+ make 2>> ./src/generated/log
+ cd src && cd generated && rm -f a
+ ls | sudo tee -a out src/generated/a
+ cp a src/generated
+ cp -t src/generated/ a b
+ mv src/generated/a /tmp
+ rm -rf src/generated
+ git rm src/generated/a
+ F=src/generated/a; sed -i.bak -e s/a/b/ "$F"
+ for f in a src/generated/b; do perl -0pi -e s/a/b/ $f; done
+ for d in src/generated b; do (cd $d; echo > a); done
+ for f in src/generated/a b; do cp c $f; done
+ yq e -i .a=1 src/generated/a.yml
+ rm src/{a,generated}/b
+ cd "$(git rev-parse --show-toplevel)" && : > src/generated/a
+ find src/generated -type f | xargs rm
- cp src/generated/a /tmp
- sed s/a/b/ src/generated/a > b
- sed -i -f src/generated/a.sed b
- perl -Mstrict -ne print src/generated/a
- (cd src/generated); rm a
- cd /tmp && rm src/generated/a
- cd $ELSEWHERE && rm src/generated/a
- echo "a > src/generated/a"
- git rm --cached src/generated/a
- rm lib/src/generated/a
- echo > src/generated
- grep -rl a . src | xargs sed -i s/a/b/
+ rm -r src
- rm -r src/old

{"edit": "*.{ts,tsx}", "adds": "^\\s*console\\.log\\(", "unless": "scripts/"}
+ echo 'console.log(1)' >> a.ts
+ printf 'a\nconsole.log(1)\n' | tee a.tsx
+ cat > a.ts <<E⏎a⏎  console.log(1)⏎E
+ { echo a; echo 'console.log(1)'; } > a.ts
+ sed -i '' 's|^debug(|console\.log(|' a.ts
+ perl -i -pe's/a/console.log(/' a.ts
+ find . -name '*.ts' -exec sed -i 's/a/console.log(/g' {} +
- echo 'console.log(1)' >> scripts/a.ts
- echo '// console.log(1)' >> a.ts
- sed -i 's/console\.log(/debug(/' a.ts
- sed -i 's/console.log(1/console.log(2/' a.ts
- echo 'console.log(1)'; echo a > a.ts
"""
# The same, for whole lessons that a model wrote with their calls. Each stands above its trigger.
LESSONS = Path(__file__).with_name("lessons.txt").read_text(encoding="utf-8")
CASES = [case.split("\n") for text in (LINES, LESSONS) for case in text.strip().split("\n\n")]


@pytest.fixture
def fires(tmp_path):
    def fires(trigger, tool, **given):
        call = Attempt(Project(str(tmp_path)), tool, given, str(tmp_path), "main")
        return bool(Trigger(read(trigger)).fires_on(call, History()))

    return fires


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_shell_lines(fires, case, tmp_path):
    for name in ("pnpm-lock.yaml", "db/migrations/001.sql", "dist/app.js"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    trigger, *lines = (line for line in case if not line.startswith("#"))
    verdicts = [fires(json.loads(trigger), "Bash", command=x[2:].replace("⏎", "\n")) for x in lines]
    assert [line for line, held in zip(lines, verdicts) if held != (line[0] == "+")] == []


def test_powershell_and_monitor(fires):
    assert fires({"run": "npm i"}, "PowerShell", command="cd web; & npm.cmd i")
    assert fires({"run": "npm i"}, "Monitor", command="npm i")
    trigger = {"edit": "/dist/", "adds": "x"}
    assert fires(trigger, "PowerShell", command="Set-Content -Path .\\dist\\a.js -Value x")
    assert not fires({"edit": "/dist/"}, "PowerShell", command="Copy-Item dist\\a.js b.js")
    assert fires({"edit": "/dist/"}, "PowerShell", command="Copy-Item -Path a -Destination dist/a")


def test_added_text_is_counted_against_the_old(fires, tmp_path):
    trigger, path = {"edit": "*", "adds": "TODO"}, str(tmp_path / "a.py")
    (tmp_path / "a.py").write_text("TODO\n")
    assert not fires(trigger, "Write", file_path=path, content="a\nTODO\n")
    assert fires(trigger, "Write", file_path=path, content="TODO\nTODO\n")
    assert fires(trigger, "Bash", command="echo TODO >> *.py")
    moved = [{"old_string": "TODO", "new_string": ""}, {"old_string": "a", "new_string": "TODO"}]
    assert not fires(trigger, "MultiEdit", file_path=path, edits=moved)
    assert fires(trigger, "Edit", file_path=path, **moved[1])


def test_windows_line_ends_change_no_count(fires, tmp_path):
    trigger, path = {"edit": "*", "adds": "pass$"}, tmp_path / "a.py"
    path.write_bytes(b"pass\r\n")
    assert not fires(trigger, "Write", file_path=str(path), content="pass\n")
    assert fires(trigger, "Write", file_path=str(path), content="pass\r\npass\r\n")


def test_a_notebook_cell_is_compared_with_what_it_was(fires, tmp_path):
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [{"id": "c", "source": ["TODO"]}]}))
    edit = {"notebook_path": str(tmp_path / "a.ipynb"), "cell_id": "c", "new_source": "a TODO"}
    assert not fires({"edit": "*", "adds": "TODO"}, "NotebookEdit", **edit)
    assert fires({"edit": "*", "adds": "TODO"}, "NotebookEdit", **edit, edit_mode="insert")


def test_a_patch_is_judged_file_by_file(fires):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-TODO\n+x\n*** Add File: b.md\n+TODO\n"
    assert fires({"edit": "*.md", "adds": "^TODO"}, "apply_patch", command=patch)
    assert not fires({"edit": "*.py", "adds": "TODO"}, "apply_patch", command=patch)


def test_only_the_projects_files_count_under_any_name(fires, tmp_path):
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert fires({"edit": "AGENTS.md"}, "Write", file_path=str(tmp_path / "CLAUDE.md"))
    assert not fires({"edit": "*.md"}, "Write", file_path=str(tmp_path.parent / "a.md"))
    assert not fires({"edit": "*"}, "Read", file_path=str(tmp_path / "a.md"))
