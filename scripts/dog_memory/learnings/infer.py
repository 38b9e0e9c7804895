"""Which of the project's files a text, or the work in hand, is about."""

from __future__ import annotations

import os
import re
import time

from dog_memory.core import git
from dog_memory.core.paths import is_path
from dog_memory.search.words import stem
from dog_memory.store.freshness import nearby_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dog_memory.core.project import Project

_MAX_MENTIONED = 10
_MAX_WORDS_TRIED = 200
_MAX_GUESSED = 3
_MAX_WALKED = 2000
_AROUND_A_PATH = str.maketrans(dict.fromkeys("`'\"()<>{},;=!?，。：；（）、“”", " "))
_FILES_WITHOUT_A_DOT = ("Makefile", "Dockerfile", "Gemfile", "Procfile", "Justfile", "Jenkinsfile")


class Mentions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tracked: str | None = None
        self._recent: list[str] | None = None
        self._files: dict[str, str | None] = {}

    def as_cited(self, path: str) -> str:
        """A path that a draft gives, made relative to the project's root if it lies there."""
        if not is_path(path):
            return path
        in_project = self._project.relative(os.path.expanduser(path))
        if in_project and self._exists(in_project):
            return in_project
        found = (each for each in self._readings(_bare(path)) if self._exists(each))
        return next(found, in_project or path)

    def in_text(self, text: str) -> list[str]:
        """The existing files that `text` names by path, or by a name that only one file has."""
        spans = [span for span in text.split("`")[1::2] if len(span) < 200]
        words = [*spans, *text.translate(_AROUND_A_PATH).split()]
        if not text.isascii():  # Chinese and Japanese put no space around a name.
            words += text.encode("ascii", "replace").decode().translate(_AROUND_A_PATH).split()
        marked = (word for word in words if "." in word or "/" in word or "file" in word)
        likely = dict.fromkeys(
            word
            for word in map(_bare, marked)
            if "." in word or "/" in word or word in _FILES_WITHOUT_A_DOT
        )
        tried = list(likely)[:_MAX_WORDS_TRIED]
        self._files |= {word: self._file_called(word) for word in tried if word not in self._files}
        found = map(self._files.get, tried)
        return list(dict.fromkeys(filter(None, found)))[:_MAX_MENTIONED]

    def recently_edited(self) -> list[str]:
        if self._recent is None:
            root = self._project.root
            if self._project.is_git:
                paths = git.dirty_files(root, timeout=1) or _of_todays_last_commit(root)
            else:
                paths = [p for p in nearby_files(root) if self._modified(p) > time.time() - 86400]
            paths = [p for p in paths[:_MAX_WALKED] if self._modified(p) and p[:5] != ".dog/"]
            self._recent = sorted(paths, key=self._modified, reverse=True)[:_MAX_GUESSED]
        return self._recent

    def _file_called(self, word: str) -> str | None:
        readings = self._readings(word)
        existing = next(filter(self._modified, readings), None)
        if existing or not readings:
            return existing
        if self._tracked is None:
            root = self._project.root
            listed = self._project.is_git and git.git(root, "ls-files", "-z", timeout=1)
            self._tracked = f"\0{listed or ''}\0"
        before, ending, after = self._tracked.partition(f"/{readings[0]}\0")
        is_only_one = ending and ending not in after
        return before.rpartition("\0")[2] + ending[:-1] if is_only_one else None

    def _readings(self, path: str) -> list[str]:
        """What `path` would be in the project, taken from its root and from the working folder."""
        spellings = (os.path.expanduser(path), os.path.abspath(path)) if is_path(path) else ()
        return [each for each in map(self._project.relative, dict.fromkeys(spellings)) if each]

    def _exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self._project.root, path))

    def _modified(self, path: str) -> float:
        """0 for what is not a file."""
        full = os.path.join(self._project.root, path)
        return os.path.getmtime(full) if os.path.isfile(full) else 0


def _bare(word: str) -> str:
    """A path without its line number, the client's @, markdown or the end of its sentence."""
    path = word.partition(":")[0].partition("#L")[0].strip("*").rstrip(".*").removeprefix("@")
    return path[1:-1] if path[:1] + path[-1:] == "[]" else path


def _of_todays_last_commit(root: str) -> list[str]:
    listed = git.git(
        root, "log", "-1", "--since=1.day", "--name-only", "--format=", "-z", timeout=1
    )
    return (listed or "").split("\0")


MAX_EXTRACTED = 5

# A tag stands for itself and for the words after its colon. One in brackets is also an ordinary
# word, so only the words after its colon count.
_TOOLS = """
python:py,pip,pyproject javascript:js typescript:ts,tsconfig,tsc rust:rustc
[go]:golang,goroutine,gofmt java kotlin scala [swift]:swiftui ruby:gemfile php elixir erlang
haskell clojure lua perl dart zig c++:cpp c#:csharp sql html css:scss,sass bash zsh powershell
[shell]:bash,zsh yaml:yml toml json xml markdown graphql protobuf regex:regexp wasm:webassembly
[node]:nodejs,node.js bun:bunx deno npm:npx pnpm yarn vite webpack esbuild rollup babel eslint
prettier biome jest vitest mocha cypress playwright storybook react:jsx,tsx,useeffect,usestate vue
svelte angular nextjs:next.js nuxt astro tailwind:tailwindcss redux prisma drizzle electron flutter
django flask fastapi pydantic sqlalchemy alembic celery pandas numpy pytorch tensorflow jupyter
pytest mypy ruff uv conda rails:activerecord rspec laravel gradle maven cargo tokio cmake
[make]:makefile bazel dotnet postgres:postgresql,psql mysql mariadb sqlite:sqlite3 redis
mongodb:mongo elasticsearch kafka rabbitmq dynamodb clickhouse supabase firebase docker:dockerfile
podman kubernetes:k8s,kubectl helm terraform ansible nginx systemd cron:crontab aws:s3,ec2 gcp
azure cloudflare vercel heroku stripe sentry grafana prometheus git:rebase github gitlab jenkins
vim neovim:nvim emacs vscode tmux ssh curl jq homebrew linux ubuntu debian macos android ios xcode
grpc oauth jwt cors dns tls:ssl http websocket ripgrep:rg poetry gunicorn openssl ffmpeg xargs sed
awk grep
"""
_SUBJECTS = """
testing:test,tests,pytest,jest,vitest,rspec,flaky ci
deployment:deploy,deploys,deployed,deploying database:db,databases migration:migrations,migrate
caching:cache,caches,cached performance:latency,slow security:xss,csrf,vulnerability
auth:authentication,authorization,login api:endpoint,endpoints concurrency:deadlock,mutex,threads
async:asyncio logging debugging:debug,debugger linting:lint,linter dependencies:dependency,lockfile
config:configuration encoding:unicode timezone:timezones accessibility:a11y i18n monorepo
release:releases,changelog retry:retries,backoff timeout:timeouts webhook:webhooks queue:queues
proxy permissions:chmod,chown idempotency:idempotent pagination serialization validation
transaction:transactions backup:backups billing:invoice,invoices email:smtp routing
[ports]:eaddrinuse [memory]:oom,leak formatting:formatter
"""
_CONCEPTS = {item.partition(":")[0].strip("[]") for item in _SUBJECTS.split()}
# Chinese and Japanese, in which no space marks a word.
_TAG_BY_UNSPACED_WORD = dict(
    pair.split(":")
    for pair in """
    缓存:caching キャッシュ:caching 测试:testing テスト:testing 部署:deployment デプロイ:deployment
    数据库:database データベース:database 迁移:migration 性能:performance 安全:security 配置:config
    設定:config 依赖:dependencies 依存:dependencies 日志:logging 发布:release リリース:release
    """.split()
)
_TAG_BY_EXTENSION = dict(
    pair.split(":")
    for pair in """
    .py:python .js:javascript .mjs:javascript .jsx:javascript .ts:typescript .tsx:typescript
    .rs:rust .go:go .java:java .kt:kotlin .swift:swift .rb:ruby .php:php .ex:elixir .c:c
    .cpp:c++ .cs:c# .sql:sql .sh:shell .css:css .html:html .vue:vue .tf:terraform .proto:protobuf
    """.split()
)
# Go is a language where it is capitalised in mid-sentence, or is followed by one of its commands.
_GO = r"[a-z,] Go\b|\bgo (?:build|test|mod|vet|run|generate|fmt)\b"


def _tags_by_word() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for item in (_TOOLS + _SUBJECTS).split():
        tag, _, words = item.partition(":")
        for word in filter(None, [tag, *words.split(",")]):
            table.setdefault(word, []).append(tag.strip("[]"))
    return table


_TAGS_BY_WORD = _tags_by_word()


def with_extracted(given: list[str], text: str, files: list[str]) -> list[str]:
    """`given`, then the tools and then the concepts that `text` and `files` name."""
    found: list[str] = []
    for word in re.findall(r"[a-z0-9]+(?:\.js\b|\+\+|#)?", text.lower()):
        found += _TAGS_BY_WORD.get(word) or _TAGS_BY_WORD.get(word.removesuffix(".js"), [])
    if (" Go" in text or "go " in text) and re.search(_GO, text):
        found.append("go")
    if not text.isascii():
        found += [tag for word, tag in _TAG_BY_UNSPACED_WORD.items() if word in text]
    extensions = (os.path.splitext(path)[1].lower() for path in files)
    found += [_TAG_BY_EXTENSION[each] for each in extensions if each in _TAG_BY_EXTENSION]
    if not given and not found:
        found = _programs_in(text)
    present = {stem(tag.casefold()) for tag in given}
    new = [tag for tag in dict.fromkeys(found) if stem(tag) not in present]
    # Ranking trusts the first tag most, and a tool says more than a concept.
    return given + sorted(new, key=lambda tag: tag in _CONCEPTS)[:MAX_EXTRACTED]


def _programs_in(text: str) -> list[str]:
    """Tools that the vocabulary lacks: the first word of each code span that has arguments."""
    commands = (span.split() for span in text.split("`")[1::2] if "\n" not in span)
    return [
        words[0]
        for words in commands
        if len(words) > 1 and words[0].isalnum() and words[0].islower() and words[1] != "="
    ]
