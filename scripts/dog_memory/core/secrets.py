"""Finds credentials in text and replaces them, on every path that writes.

A known shape always goes. A value after a telling name goes only if it could be a secret. Each
pattern is tried only if the text holds a clue to it, and is bounded so that it stays linear.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

REDACTED = "[REDACTED]"

_PRIVATE_KEY = (
    r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[^-]*(?:-(?!----)[^-]*){0,1000}-----END [A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\n){1,200}[A-Za-z0-9+/=]{16,}){1,5000}))"
)
_PREFIXES = """
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt-
    glagent- glwt- glsoat- glffct- GR1348941 sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxa-
    xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp- xwfp- AIza ya29. GOCSPX- npm_ pypi-Ag rubygems_ hf_
    SG. AGE-SECRET-KEY-1 dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ hvs. hvb. hvr. lin_api_
    dckr_pat_ dckr_oat_ gsk_ xai- pplx- r8_ nvapi- lsv2_ pcsk_ tvly- sbp_ sb_secret_ sntryu_ glsa_
    ntn_ tskey- pscale_tkn_ pscale_pw_ PMAK- NRAK- dp.pt. dp.st. figd_ nfp_ vcp_ cfut_ cfat_ HRKU-
    sq0atp- sq0csp- xkeysib- bkua_ CCIPAT_ ATBB AKCp LTAI
""".split()
_BASE64_PREFIXES = ("ATATT", "ABSK", "bedrock-api-key-", "ops_eyJ", "glc_", "sntrys_", "fm2_")
# Each shape stands under its clue.
_SHAPES = {
    **{each: re.escape(each) + r"(?P<body>[\w-]{10,}(?:\.[\w-]+){0,9})" for each in _PREFIXES},
    **{each: each + r"(?P<body>[\w+/=-]{20,})" for each in _BASE64_PREFIXES},
    **{each: each + "[A-Z0-9]{16,}" for each in ("AKIA", "ASIA")},
    "eyJ": r"(?<![_-])eyJ[\w-]{8,4096}\.[\w-]{8,}\.[\w-]{4,}",
    "hooks.slack": r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<body>[\w/]{20,})",
    "/api/webhooks/": r"discord(?:app)?\.com/api/webhooks/\d+/(?P<body>[\w-]{30,})",
    ":AA": r"(?:bot)?\d{8,10}:AA(?P<body>[\w-]{30,})",
    "dapi": r"dapi[0-9a-f]{32}",
}
_AS_LETTERS = re.sub(rb"[\w-]", b"x", bytes(range(256)))
# A word begins after an escape too: \n, \x3d, \u003d, %3D, %253D, or the end of a colour code.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\.|\dm)|(?<=%..)|(?<=\\x..)|(?<=%25..)|(?<=\\u....))"

_OPTIONS = r"(?:[^\s-]\S{0,200} )?(?:-\S{1,200} (?:[^\s-]\S{0,200} )?){0,8}?"
_WORD = r"[\"']?(?P<secret>[^\s\"'`-][^\s\"'`]{0,511})"
# Places where whatever stands is a password, each under its clue.
_PASSWORD_PLACES = {
    "curl": rf"\bcurl\b[^\n|]{{0,300}}? (?:-u ?|--user[ =])[\"']?[^\s:]{{1,256}}:{_WORD}",
    "mysql": rf"\bmysql\w{{0,10}} {_OPTIONS}-p{_WORD}",
    "sshpass": rf"\bsshpass -p ?{_WORD}",
    " login ": rf"\b(?:docker|podman|az|oc) login {_OPTIONS}-p {_WORD}",
    "redis-cli": rf"\bredis-cli {_OPTIONS}-a {_WORD}",
    "identified ": r"(?i:identified (?:with \w{1,40} )?by) '(?P<secret>[^'\n]{1,512})'",
    "password '": r"(?:PASSWORD|(?i:(?:with|encrypted) password)) '(?P<secret>[^'\n]{1,512})'",
    "</password>": r"(?i:<password>)(?P<secret>[^<\n]{1,512})</",
}
# What follows the colon is a port if it is all digits; else it may hold an unescaped slash.
_URL_PASSWORD = (
    r"://[^\s/:\[]{0,256}:(?!\d+[/?#]|/)(?P<secret>[^\s/]{1,512}|[\w/+=]{1,128})@(?=[\w\[$<{])"
)
_URL_TOKEN = r"https?://(?P<secret>[\w-]{20,512})@"
_AUTHORIZATION = (
    r"(?i:\bbearer|authorization[\"']?: {0,4}[\"']?(?:basic|token|bot|apikey)) {1,4}"
    r"(?P<secret>[\w.~+/=-]{12,})"
)
_PASSWORDS = "password passwd passphrase pwd _pass passwort 密码 口令 パスワード 비밀번호".split()
_NAMES = (*_PASSWORDS, "token", "secret", "credential", "密钥", "令牌")
_KEY_KINDS = "api access secret private auth signing encryption account master license".split()
_ASSIGNMENT = (
    r"(?P<closing>\\?[\"'*`]{0,2})(?P<sign>[ \t]{0,40}(?::=|=>|[=:：])\*{0,2}[ \t]{0,40}"
    r"| is |[是为は] ?| )(?P<quote>\\\"|[\"'`])?"
    r"(?P<secret>(?(quote)(?![\s,)])[^\n]{1,4096}?(?=(?P=quote))"
    r"|(?:(?!&\w{1,40}=|\\[nr\"])[!#-&(-+\--:<-_a-~]){1,4096}))"
)
# Names that only sometimes hold a secret, such as STRIPE_KEY, TOKEN_CI or a cookie's.
_DOUBTFUL_CLUES = ("_key", "token_", "secret_", "password_", "key=", "sig=", "cookie", "_auth")
_DOUBTFUL = (
    r"(?:(?<![A-Z])(?!CACHE|PUB|IDEMPOTENCY|GPG)[A-Z]{2,30}_KEY(?:_[A-Z0-9]{1,20})?|[?&](?:key|sig)"
    r"|(?:TOKEN|SECRET|PASSWORD)_\w{1,40}|_auth|(?i:cookie: .{0,200}?(?:sess|sid|auth)\w{0,20}))"
    r"(?<!_ID)(?<!_SHA)(?<!_NAME|_FILE|_PATH)[\"']? ?[=:] ?[\"']?(?P<secret>[\w+/%.-]{16,4096}=*)"
)
# The start of what stands for a secret: a variable, a template, a pattern or a placeholder.
_PLACEHOLDER = r"""(?ix) \$[{(\d] | [%\#]?[{(] | [<\[\\:=] | [~.]{1,2}[/*+] | [\W_]*$
    | (?-i:\$[A-Z\d_]+$) | [$%&*@!]+[a-z_.:]+[%*]*$ | [a-z_-]*\*+$ | (password|token)$
    | (?=\D*$).*(your|example|placeholder|redacted|xxxx|\*\*\*|\.\.\.)"""
# The whole of what says where a secret is, or what it is like: a path, a type, a size, a method.
_DESCRIPTION = r"""(?ix) (/|[a-z]:\\|arn:).* | true|false|none|null|undefined|required|optional|todo
    | hashed|[bs]crypt|text|bytes|varchar | \w*(str|string|field|array)
    | \d+([.,~-]\d\S{0,6}|-[a-z-]+|[kmgt]?b|[mnu]?s|[kmhd%]|min|bits?|bytes|chars)
    | (base|sha|md|argon|pbkdf|utf|oauth|aes|rsa|sm|[hre]s|ed|uuid|u?int)-?v?\d[\d.]*(id)?(-\w+)?"""
_VARIABLE = r"(?:Token|Key|Secret|Password|[._]password)$"
# One part of a name: word, WORD or camelCaseWords, with short numbers; or a number and its unit.
_WORDS = (
    r"(?:[A-Z]{0,15}|[A-Z]?[a-z]{1,15})(?:\d{0,3}[A-Z][a-z]{2,15}){0,6}(?:\d{0,6}|[A-Z]{2,4})"
    r"|\d{1,4}[a-z]{1,2}"
)


def redact(text: str) -> tuple[str, list[str]]:
    """`text` without its secrets, on the same lines, and the kinds that were found."""
    kinds: dict[str, None] = {}
    for kind, pattern, is_secret in _rules_for(text):
        pieces, position = [], 0
        search = re.compile(pattern, re.ASCII).search
        found = search(text)
        while found:
            start, end = found.span("secret")
            # A look-alike may end in the name of a real one: token = login(password="…")
            resume = max(start + 1, end - 100)
            if is_secret(found):
                pieces += [text[position:start], REDACTED, "\n" * found["secret"].count("\n")]
                position = resume = start + len(_value(found))
                kinds[kind] = None
            found = search(text, resume)
        text = "".join(pieces) + text[position:]
    return text, list(kinds)


def redact_all(value: Any, kinds: list[str], name: str = "") -> Any:
    """A JSON value with every string redacted. What was found is added to `kinds`."""
    if isinstance(value, list):
        return [redact_all(item, kinds) for item in value]
    if isinstance(value, dict):
        return {key: redact_all(item, kinds, key) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    is_named = name.lower().endswith((*_NAMES, "key"))
    if is_named and redact_all(f'{name}="{value}"', kinds) == f'{name}="{REDACTED}"':
        return REDACTED
    text, found = redact(value)
    kinds += [kind for kind in found if kind not in kinds]
    return text


def notice(kinds: list[str]) -> str:
    return f"Redacted before saving: {', '.join(kinds)}."


def _rules_for(text: str) -> Iterator[tuple[str, str, Callable[[re.Match[str]], bool]]]:
    """The kind, the pattern and the test of a match, for each rule that `text` has a clue to."""
    lowered = text.lower()
    if "private key" in lowered:
        yield "private key", _PRIVATE_KEY, bool
    if "://" in text and "@" in text:
        yield "password in a URL", _URL_PASSWORD, _is_given
        yield "access token", _URL_TOKEN, _is_random
    has_long_word = b"x" * 16 in text.encode("ascii", "replace").translate(_AS_LETTERS)
    long_words = "".join(re.findall(r"\s\S{18,}", " " + text)) if has_long_word else ""
    for clue in filter(long_words.__contains__, _SHAPES if long_words else ()):
        yield "access token", f"{_WORD_START}(?P<secret>{_SHAPES[clue]})", _is_token
    if "bearer" in lowered or "authorization" in lowered:
        yield "authorization header", _AUTHORIZATION, lambda found: not _is_words(_value(found))
    for clue in filter(lowered.__contains__, _PASSWORD_PLACES):
        yield "password", _PASSWORD_PLACES[clue], _is_given
    names = [name for name in _NAMES if name in lowered]
    if "key" in lowered and any(kind in lowered for kind in _KEY_KINDS):
        names.append(rf"(?:{'|'.join(_KEY_KINDS)})[ _-]?key(?:_base)?")
    if names:
        yield "secret value", rf"(?P<name>(?i:{'|'.join(names)})){_ASSIGNMENT}", _could_be_secret
    if any(clue in lowered for clue in _DOUBTFUL_CLUES):
        yield "secret value", _DOUBTFUL, _is_random


def _value(found: re.Match[str]) -> str:
    """The secret, less what ends the sentence or the brackets around it."""
    secret = found["secret"]
    is_enclosed = found.string.startswith(("'", '"', "`", "@", "<"), found.end("secret"))
    return secret if is_enclosed else secret.rstrip(".)]}") or secret


def _is_given(found: re.Match[str]) -> bool:
    return _is_random(found) or not re.match(_PLACEHOLDER, _value(found))


def _is_token(found: re.Match[str]) -> bool:
    """A prefix may begin a name too, as in npm_config_registry."""
    return "body" not in found.re.groupindex or not _is_words(found["body"])


def _is_words(value: str) -> bool:
    """Whether it is made of words and short numbers, as names are and generated values are not."""
    return all(re.fullmatch(_WORDS, run) for run in re.findall(r"[A-Za-z0-9]{5,}", value))


def _is_random(found: re.Match[str]) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{12,}", found["secret"])
    return not all(_is_words(run) or run.isdigit() for run in runs)


def _could_be_secret(found: re.Match[str]) -> bool:
    """A generated value is one anywhere. The more like a word, the surer its place must be."""
    value, name, sign, quote = _value(found), found["name"], found["sign"], found["quote"]
    is_password = name.lower() in _PASSWORDS and name != "_pass"  # as in second_pass
    is_call = not quote and re.match(r"[A-Za-z_@][A-Za-z_.:?]*(?:\.\w+)?[(\[<]", value)
    is_public = name == "signingkey" or "://" in value or (name.lower() == "pwd" and "/" in value)
    if is_call or is_public or len(value) < (4 if is_password else 6) or not _is_given(found):
        return False
    if " " in value and (quote == "`" or not is_password):
        return False
    if _is_random(found):
        return True
    if re.fullmatch(_DESCRIPTION, value):
        return False
    if sign == " " and not found.string.endswith("--", 0, found.start()):
        return is_password and bool(re.fullmatch(r"[A-Za-z][^-/.]{3,}\d[^-/.]*", value))
    if value.isdigit():
        return is_password or len(value) >= 10
    # Words with a number make a password, as in Summer-2024, but the name of a key: s3-creds.
    is_joined = re.search(_VARIABLE if is_password else f"[-_./:=]|{_VARIABLE}", value)
    if not _is_words(value) or (re.search(r"\d", value) and not is_joined):
        return True
    return _is_set_to_words(found, is_password)


def _is_set_to_words(found: re.Match[str], is_password: bool) -> bool:
    """Whether they are given as a setting, and are not the name of a variable or a description."""
    value, name, sign = _value(found), found["name"], found["sign"]
    is_quoted = found["quote"] not in (None, "`")
    following = found.string[found.end() : found.end() + 1]
    if re.search(r"[./:=]|->|^[A-Z\d]*_[A-Z\d_]*$", value):
        return is_quoted and is_password and not value.isupper()
    if "_" in value or re.search(_VARIABLE, value):
        return (is_quoted and is_password) or (name.isupper() and (is_quoted or sign == "="))
    if is_quoted:
        return is_password or "=" in sign or bool(found["closing"]) or len(value) > 11
    if sign == "=":
        is_argument = following == "," or found["secret"].endswith(")")
        return not is_argument and value != name and name != "_pass"
    is_setting = name.isupper() or (is_password and "=" not in sign) or len(value) >= 20
    return is_setting and sign != " is " and following in ("", "\n", "\r", "，", "。")
