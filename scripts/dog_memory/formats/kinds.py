"""What a file's name says about how to read it."""

from __future__ import annotations

import os

TEXT_EXTENSIONS = """
    md markdown mdx mdown mkd qmd rmd txt text rst adoc asciidoc org tex bib typ textile wiki pod
    srt vtt csv tsv json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties xml opml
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
# The module of this package that reads each kind of document.
DOCUMENT_EXTENSIONS = {
    "docx": "docx docm dotx",
    "xlsx": "xlsx xlsm xltx",
    "pptx": "pptx pptm ppsx potx",
    "odt": "odt ott",
    "epub": "epub",
    "notebook": "ipynb",
    "webpage": "html htm xhtml",
}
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


def _by_extension(groups: dict[str, str]) -> dict[str, str]:
    return {extension: key for key, group in groups.items() for extension in group.split()}


_TEXT = frozenset(TEXT_EXTENSIONS.split())
_TEXT_NAMES = frozenset(TEXT_NAMES.split())
_DOCUMENT_MODULES = _by_extension(DOCUMENT_EXTENSIONS)
_REASONS = _by_extension(UNSUPPORTED_EXTENSIONS)


def kind_of(name: str) -> str:
    """One of "text", "document", "pdf" and "unsupported", going by the name or path alone."""
    extension = _extension(name)
    if extension in _TEXT:
        return "text"
    if extension in _DOCUMENT_MODULES:
        return "document"
    if extension == "pdf":
        return "pdf"
    return "text" if os.path.basename(name).lower() in _TEXT_NAMES else "unsupported"


def why_unsupported(name: str) -> str:
    """The same words for every file of one kind, so that a report can group them."""
    extension = _extension(name)
    if not extension:
        return "files with no extension are not read; rename them to .txt"
    return _REASONS.get(extension, f".{extension} files are not read")


def document_module(name: str) -> str:
    return _DOCUMENT_MODULES[_extension(name)]


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot and "/" not in extension and os.sep not in extension else ""
