"""Finds credentials in text and replaces them, on every path that writes.

A known shape always goes. A value after a telling name goes only if it could be a secret. Each
pattern is tried only if the text holds a clue to it, and is bounded so that it stays linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REDACTED = "[REDACTED]"
# A trigger's patterns say where a secret would stand, as `mysql -p*` does.
PATTERN_KEYS = ("run", "edit", "unless", "adds", "with", "without", "needs", "then", "also")

_PRIVATE_KEY = (
    r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[^-]*(?:-(?!----)[^-]*){0,1000}-----END [A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\n){1,200}[A-Za-z0-9+/=]{16,}){1,5000}))"
)
_PREFIXES = """
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt-
    glagent- glwt- glsoat- glffct- GR1348941 sk- sk_ rk_live_ rk_test_ whsec_ xoxa- xoxb- xoxc-
    xoxe- xoxp- xoxr- xoxs- xapp- xwfp- AIza ya29. GOCSPX- 1//0 AQ.Ab npm_ pypi-Ag rubygems_ hf_ SG.
    csk- AGE-SECRET-KEY-1 dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ hvs. hvb. hvr.
    lin_api_ pul- dckr_pat_ dckr_oat_ gsk_ xai- pplx- r8_ nvapi- lsv2_ pcsk_ tvly- sbp_ sb_secret_
    sntryu_ glsa_ ntn_ tskey- pscale_tkn_ pscale_pw_ PMAK- NRAK- dp.pt. dp.st. dp.ct. dp.sa. figd_
    nfp_ vcp_ cfut_ cfat_ HRKU- sq0atp- sq0csp- xkeysib- bkua_ CCIPAT_ ATBB AKCp LTAI sqp_ squ_ sqa_
    rnd_ napi_ phx_ sl.u. atlasv1.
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
    "sqlcmd": rf"\bsqlcmd {_OPTIONS}-P ?{_WORD}",
    "mongo": rf"\bmongo(?:sh|dump|restore|export|import)? {_OPTIONS}-p {_WORD}",
    "redis-cli": rf"\bredis-cli {_OPTIONS}-a {_WORD}",
    "identified ": r"(?i:identified (?:with \w{1,40} )?by) '(?P<secret>[^'\n]{1,512})'",
    "password '": r"(?:PASSWORD|(?i:(?:with|encrypted) password)) '(?P<secret>[^'\n]{1,512})'",
    **{each: each + _WORD for each in ("-storepass ", "-keypass ", "requirepass ")},
    "</password>": r"(?i:<password>)(?P<secret>[^<\n]{1,512})</",
}
# What follows the colon is a port if it is all digits; else it may hold an unescaped slash.
_URL_PASSWORD = (
    r"://[^\s/:\[]{0,256}:(?!\d+[/?#]|/)(?P<secret>[^\s/]{1,512}|[\w/+=]{1,128})@(?=[\w\[$<{])"
)
_URL_TOKEN = r"https?://(?P<secret>[\w-]{20,512})@"

_PASSWORDS = """password passwd passphrase pwd passwort contraseña пароль 密码 口令 パスワード
    비밀번호""".split()
_NAMES = (*_PASSWORDS, "_pass", " pass", "token", "secret", "credential", "密钥", "秘钥", "令牌")
_KEY_KINDS = (*"api access secret private auth signing encryption account master license".split(),)
_SET_TO = (
    r"(?P<closing>\\?[\"'*`]{0,2})(?P<sign>: [\w&\[\]| ]{1,30} = (?=[\"'])"
    r"|[ \t]{0,40}(?::=|=>|[=:：])\*{0,2}[ \t]{0,40}"
    r"|\s{1,40}value[=:] ?|(?: for \S{1,40})? is |[是为は] ?| )(?P<quote>\\\"|[\"'`])?"
    r"(?P<secret>(?(quote)(?![\s,)\"'])[^\n]{1,4096}?(?=(?P=quote))"
    r"|(?:(?!&\w{1,40}=|\\[nr\"])[!#-&(-+\--:<-_a-~]%s){1,4096}))"
)
# A password goes on past a comma or a semicolon, unless the next setting starts there.
_OR_SEPARATOR = r"|[,;](?=[\w!@#$%^&*])(?![\w.-]{1,40}(?: [A-Z]\w{1,20})?[=:(])"
# Names that hold a secret only if the value looks generated: STRIPE_KEY, TOKEN_CI, a cookie's.
_WEAK_NAMES = {
    "key": r"key(?<=[\w?&-]key)(?<!cache.key)(?<!pubkey|lickey|ingkey)(?<!(?:pub|lic|gpg|ncy).key)"
    r"(?:[_-][a-z]{1,20})?(?=[\"']?(?:>| ?[=:]))",
    **{each: each + r"(?:_\w{1,40})?" for each in ("token", "secret", "password")},
    **{each: each + r"(?=[\"']? ?[=:])" for each in ("auth", "credentials")},
    "bearer": "bearer(?:%20)?",
    "authorization": r"authorization\W{1,6}[a-z]{3,6}",
    "sig": "[?&-]sig(?:nature)?",
    "cookie": r"cookie: .{0,200}?(?:sess|sid|auth)\w{0,20}",
}
_FOLLOWED_BY = (
    r"(?i:(?<!_id)(?<!_sha)(?<!_name|_file|_path|_hash)(?<!_address))"
    r"(?:[\s\"'=:>|]{1,12}|(?<=%20))(?:base64:)?(?P<secret>[\w+/%.~-]{12,4096}=*)"
)
# The start of what stands for a secret: a variable, a template, a pattern or a placeholder.
_PLACEHOLDER = r"""(?ix) \$[{(\d] | [%\#]?[{(] | [<\[\\:=] | [~.]{1,2}[/*+] | [\W_]*$
    | ((?-i:\$[A-Z\d_]+) | [$%&*@!]+[a-z_.:]+[%*]*)([,;]\D*)?$ | [a-z_-]*\*+$ | (password|token)$
    | (?=\D*$).*(your|example|placeholder|redacted|xxxx|\*\*\*|\.\.\.)"""
# The whole of what says where a secret is, or what it is like: a path, a type, a size, a method.
_DESCRIPTION = r"""(?ix) (/|[a-z]:\\|arn:|\w+://).* | true|false|none|null|undefined|required
    | optional|todo|hashed|[bs]crypt|text|bytes|varchar | \w*(str|string|field|array)
    | \d+([.,~_-]+\d\S{0,6}|-[a-z-]+|[kmgt]?b|[mnu]?s|[kmhd%]|min|bits?|bytes|chars)
    | (\w+-)?(base|sha|md|argon|pbkdf|utf|oauth|aes|rsa|rfc|sm|[hre]s|ed|hmac|uuid|u?int)
      -?v?\d[\d.]*(id|url)?(-\w+)* | (\#|0x)[\da-f]{1,8}"""
# Its bracket closes, or its arguments go on in the next line.
_CALL = r"""(?mx) ([A-Za-z_@][A-Za-z_.:?]*(\.\w+)? | (base|b|sha|md|argon)\d[\w.]*)
    [(\[<] .{0,500}? ([)\]>](?!\w) | (?<=[(\[{,'"])\r?$)"""
# A value with such a word in it names a secret or speaks of one: eos_token, "Forgot password?".
_NAMING = r"(?:(?<![a-z])|(?=[A-Z]))(?i:token|key|secret|password|credential)s?\d?(?![a-z\d])"
# One part of a name: word, WORD or camelCaseWords, with short numbers; or a number and its unit.
_WORDS = (
    r"(?:[A-Z]{0,15}|[A-Z]?[a-z]{1,15})(?:\d{0,3}[A-Z][a-z]{2,15}|At|By|Id|In|Of|To){0,6}"
    r"(?:\d{0,6}|[A-Z]{2,4})|\d{1,4}[a-z]{1,2}"
)


def redact(text: str) -> tuple[str, list[str]]:
    """`text` without its secrets, on the same lines, and the kinds that were found."""
    kinds: dict[str, None] = {}
    for kind, pattern, is_secret in _rules_for(text):
        pieces, position, resume = [], 0, 0
        search = re.compile(pattern, re.ASCII).search
        while found := search(text, resume):
            start, end = found.span("secret")
            # A look-alike may end in the name of a real one: token = login(password="…")
            resume = max(start, end - 100, found.start() + 1)
            if is_secret(found):
                pieces += [text[position:start], REDACTED, "\n" * found["secret"].count("\n")]
                position = resume = start + len(_value(found))
                kinds[kind] = None
        text = "".join(pieces) + text[position:]
    return text, list(kinds)


def redact_all(value: Any, kinds: list[str], name: str = "") -> Any:
    """A JSON value with every string redacted. What was found is added to `kinds`."""
    if isinstance(value, list):
        return [redact_all(item, kinds, name) for item in value]
    if isinstance(value, dict):
        return {key: redact_all(item, kinds, key) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    is_named = name.lower().endswith((*_NAMES, "key"))
    if is_named and redact_all(f'{name}="{value}"', kinds) == f'{name}="{REDACTED}"':
        return REDACTED
    text, found = redact(value)
    if name in PATTERN_KEYS and "access token" not in found:
        flagged = set(value.split()) - set(text.split())
        if all(set(word) & set("*|\\[({^$") for word in flagged):
            return value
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
        yield "access token", _URL_TOKEN, _is_generated
    has_long_word = b"x" * 16 in text.encode("ascii", "replace").translate(_AS_LETTERS)
    long_words = " ".join(word for word in text.split() if len(word) > 17) if has_long_word else ""
    for clue in filter(long_words.__contains__, _SHAPES if long_words else ()):
        yield "access token", f"{_WORD_START}(?P<secret>{_SHAPES[clue]})", _is_token
    for clue in filter(lowered.__contains__, _PASSWORD_PLACES):
        yield "password", _PASSWORD_PLACES[clue], _is_given
    names = [name for name in _NAMES if name in lowered]
    before_key = (each.rstrip(" _-") for each in lowered.split("key")[:-1])
    if any(each.endswith(_KEY_KINDS) for each in before_key):
        names.append(rf"(?:{'|'.join(_KEY_KINDS)})[ _-]?key(?:_base)?")
    for name in names:
        set_to = _SET_TO % (_OR_SEPARATOR if name in _PASSWORDS else "")
        yield "secret value", f"(?P<name>(?iu:{name})){set_to}", _could_be_secret
    for clue in filter(lowered.__contains__, _WEAK_NAMES if has_long_word else ("authorization",)):
        yield "secret value", f"(?i:{_WEAK_NAMES[clue]}){_FOLLOWED_BY}", _is_generated


def _value(found: re.Match[str]) -> str:
    """The secret, less what ends the sentence or the brackets around it."""
    secret = found["secret"]
    is_enclosed = found.string.startswith(("'", '"', "`", "@", "<"), found.end("secret"))
    return secret if is_enclosed else secret.rstrip(".)]}") or secret


def _is_given(found: re.Match[str]) -> bool:
    return _is_generated(found) or not re.match(_PLACEHOLDER, _value(found))


def _is_token(found: re.Match[str]) -> bool:
    """A prefix may begin a name too, as in npm_config_registry."""
    return "body" not in found.re.groupindex or not _is_words(found["body"])


def _is_words(value: str, shortest: int = 5) -> bool:
    """Whether it is made of words and numbers, as names are and generated values are not."""
    runs = re.findall(rf"[A-Za-z0-9]{{{shortest},}}", value)
    return all(run.isdigit() or re.fullmatch(_WORDS, run) for run in runs)


def _is_generated(found: re.Match[str]) -> bool:
    return not _is_words(found["secret"], 12)


def _could_be_secret(found: re.Match[str]) -> bool:
    """A generated value is one anywhere. The more like a word, the surer its place must be."""
    value, name = _value(found), found["name"]
    is_password = name.lower() in _PASSWORDS
    is_code = not found["quote"] and re.compile(_CALL).match(found.string, found.start("secret"))
    is_public = name == "signingkey" or "://" in value or (name.lower() == "pwd" and "/" in value)
    if is_code or is_public or len(value) < (4 if is_password else 6) or not _is_given(found):
        return False
    if " " in value:
        return is_password and found["quote"] != "`" and not re.search(_NAMING, value)
    if _is_generated(found):
        return True
    if re.fullmatch(_DESCRIPTION, re.split("[,;](?=[a-z])", value)[0]):
        return False
    if found["sign"] == " " and not found.string.endswith("--", 0, found.start()):
        return is_password and bool(re.fullmatch(r"(?=.{6})[A-Za-z][^-/._]*\d[^-/._]*", value))
    if value.isdigit():
        return is_password or len(value) >= 10
    is_odd = not _is_words(value) or (is_password and re.search(r"\w[!@#$%^&*]", value))
    return bool(is_odd) or _are_secret_words(found, is_password)


def _are_secret_words(found: re.Match[str], is_password: bool) -> bool:
    """Whether plain words are given as a secret, and are not a variable or a description."""
    value, sign, is_quoted = _value(found), found["sign"], found["quote"] not in (None, "`")
    is_sure = is_password or found["name"].isupper()
    if is_sure and (is_quoted or (sign == "=" and found["name"].isupper())):
        return not re.fullmatch(r"[A-Z\d]*_[A-Z\d_]*", value)
    if re.search(_NAMING, value) or re.search(r"[_./:=]|->", value):
        return False
    if re.search(r"\d", value):  # Summer-2024 is a password, but s3-creds the name of a secret.
        return is_password or is_quoted or "-" not in value
    after = found.string[found.end() : found.end() + 1]
    is_assigned = sign == "=" and after != "," and not found["secret"].endswith(")")
    is_setting = (":" in sign or "：" in sign) and after in ("", "\n", "\r", "，", "。")
    if is_quoted and "=" in sign:
        return True
    return (is_quoted or is_assigned or is_setting) and (is_sure or len(value) > 15)
