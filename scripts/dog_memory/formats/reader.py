"""The way in: one file to text, or `Unreadable` with the reason."""

from __future__ import annotations

import os
import stat
from importlib import import_module

from dog_memory.core.errors import DogError
from dog_memory.formats.builder import (
    Unreadable,
    check_text_size,
    check_unpacked_size,
    damaged,
    plain_text,
    without_pictures,
)

# Raise this when a change to a reader or to the redaction gives other text for files that were
# already read. A new format needs no raise.
VERSION = 2

# The extensions of each kind of document, and the function that turns it into text. That takes the
# bytes and the user's setting for the encoding, and raises `Unreadable` to have the file skipped.
DOCUMENTS = {
    "docx docm dotx": "office.read_docx",
    "pptx pptm ppsx potx": "office.read_pptx",
    "xlsx xlsm xltx": "office.read_xlsx",
    "html htm xhtml": "html.read_page",
    "epub": "html.read_epub",
    "odt ott": "others.read_odt",
    "ipynb": "others.read_notebook",
    "canvas": "others.read_canvas",
    "pdf": "others.read_pdf",
}
TEXT_EXTENSIONS = """
    md markdown mdx mdc mdown mkd qmd rmd txt text rst adoc asciidoc org tex bib typ textile wiki
    pod srt vtt csv tsv json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties xml opml
    py pyi pyx js mjs cjs jsx ts mts cts tsx vue svelte astro css scss sass less styl
    java kt kts scala sbt groovy gradle clj cljs cljc edn go rs c h cc cpp cxx hh hpp hxx cu m mm
    cs fs fsx vb swift dart zig nim d v sv vhd vhdl asm s rb rake gemspec erb php pl pm lua r jl
    ex exs erl hrl hs elm ml mli gleam lisp el scm rkt f f90 pas tcl sol glsl hlsl wgsl
    sh bash zsh fish ksh ps1 psm1 bat cmd awk sed vim nix mk cmake bzl dockerfile
    sql graphql gql proto thrift prisma tf hcl cue rego feature http diff patch
    j2 jinja hbs mustache liquid ejs pug haml twig mmd mermaid puml dot
"""
TEXT_NAMES = """
    readme changelog changes contributing todo notes makefile gnumakefile dockerfile containerfile
    justfile rakefile gemfile brewfile procfile jenkinsfile vagrantfile caddyfile
    .bashrc .bash_profile .zshrc .profile .vimrc .editorconfig
"""
UNSUPPORTED_EXTENSIONS = {
    "Keynote is not read; export it as .pptx or PDF": "key keynote",
    "Pages and Numbers are not read; export them as .docx or .xlsx": "pages numbers",
    "old Office formats are not read; save them as .docx, .xlsx or .pptx": "doc xls ppt pps wps",
    "this office format is not read; save it as .docx, .xlsx or .pptx": "rtf ods odp xlsb one",
    "this e-book format is not read; convert it to .epub": "mobi azw azw3 djvu chm fb2",
    "audio is not read; add a transcript": "mp3 wav m4a aac flac ogg opus wma aif aiff amr",
    "video is not read; add a transcript": "mp4 mov mkv avi webm wmv flv m4v mpg mpeg 3gp",
    "images are not read": "png jpg jpeg gif webp bmp tif tiff heic avif ico svg psd ai eps",
    "archives are not read; unpack them": "zip tar gz tgz bz2 xz zst 7z rar jar whl dmg iso",
    "databases are not read; export them as .csv": "db sqlite sqlite3 mdb accdb parquet",
    "programs and fonts are not read": "exe dll so dylib o a class pyc wasm bin ttf otf woff woff2",
    "keys and credentials are never read": "pem p12 pfx jks kdbx gpg env",
}
READER_FAILED = "a bug in dog keeps it from being read"
LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_TEXT, _TEXT_NAMES = frozenset(TEXT_EXTENSIONS.split()), frozenset(TEXT_NAMES.split())
_READERS = {each: reader for group, reader in DOCUMENTS.items() for each in group.split()}
_REASONS = {each: why for why, group in UNSUPPORTED_EXTENSIONS.items() for each in group.split()}


def kind_of(name: str) -> str:
    """One of "text", "document", "pdf" and "unsupported", going by the name or path alone."""
    extension = _extension(name)
    if extension in _READERS:
        return "pdf" if extension == "pdf" else "document"
    is_text = extension in _TEXT or os.path.basename(name).lower() in _TEXT_NAMES
    return "text" if is_text else "unsupported"


def why_unsupported(name: str) -> str:
    """The same words for every file of one kind, so that a report can group them."""
    extension = _extension(name)
    if not extension:
        return "files with no extension are not read; rename them to .txt"
    return _REASONS.get(extension, f".{extension} files are not read")


def check_size(name: str, size: int) -> None:
    """Refuse a file by its name and size, before any of it is read."""
    kind = kind_of(name)
    if kind == "unsupported":
        raise Unreadable(why_unsupported(name))
    if kind == "text" or _READERS[_extension(name)] == _READERS["html"]:
        check_text_size(size)
    check_unpacked_size(size)


def read_bytes(file: str) -> bytes:
    """Unreadable for all but a regular file within the limits."""
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        check_size(file, status.st_size)
        with open(file, "rb", buffering=0) as handle:
            return handle.read()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None


def text_from_bytes(name: str, data: bytes, encoding: str | None = None) -> str:
    """`encoding` is the user's setting for files that are not Unicode."""
    check_size(name, len(data))
    if data.startswith(LFS_POINTER) and len(data) < 1024:
        raise Unreadable("only a Git LFS pointer; run `git lfs pull` to fetch the file")
    module, _, function = _READERS.get(_extension(name), "").partition(".")
    if not module:
        return without_pictures(plain_text(data, encoding)).replace("\xad", "")
    try:
        text: str = getattr(import_module(f"{__package__}.{module}"), function)(data, encoding)
    except MemoryError:
        raise Unreadable("too large for the memory that is free; split it") from None
    except (ValueError, LookupError, ArithmeticError):
        raise damaged("it holds a value that its format does not allow") from None
    except (DogError, OSError):
        raise
    except Exception as error:  # One file must not end the scan of all the others.
        raise Unreadable(f"{READER_FAILED} ({type(error).__name__}); save it as text") from error
    for unseen in "\0\r\xad\u200b\u2060\ufeff":  # soft hyphens and the like would split a word
        text = text.replace(unseen, "")
    encoded = text.encode("utf-8", "replace")  # escapes in a document can spell lone surrogates
    check_text_size(len(encoded))
    return encoded.decode()


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot and "/" not in extension and os.sep not in extension else ""
