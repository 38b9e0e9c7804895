"""All secrets here are made up, and are put together so that no scanner takes them for real."""

import pytest

from dog_memory.core.secrets import REDACTED, redact, redact_all

RANDOM = "Zq8FAKE3kT9xW2mB7vN4cR6yH1pL5dG0sJ3u"
PEM = (
    "-----BEGIN {0}PRIVATE KEY-----\nMIIE"
    + RANDOM
    + "\n"
    + RANDOM
    + "\n-----END {0}PRIVATE KEY-----"
)

TOKENS = [
    *(prefix + RANDOM for prefix in "ghp_ ghs_ github_pat_ glpat- sk- sk-ant-api03- npm_".split()),
    *(prefix + RANDOM for prefix in "sk_live_ rk_test_ whsec_ xoxb- xapp- AIza hf_ hvs.".split()),
    *(prefix + RANDOM for prefix in "pypi-Ag ya29. dop_v1_ shpat_ GOCSPX- 123456789:AA".split()),
    *(prefix + RANDOM for prefix in "gloas- glcbt-64_ glagent- sb_secret_ pplx- ATATT3x".split()),
    f"ghs_4711_eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    f"glpat-{RANDOM}.01.1a2b3c4d5",
    "ghp_" + "a" * 36,
    "xoxb-1234567890-1234567890123-" + RANDOM[:24],
    "AKIA" + RANDOM[:16].upper(),
    f"SG.{RANDOM}.{RANDOM}",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    "AGE-SECRET-KEY-1" + RANDOM.upper(),
]

IN_CONTEXT = [
    ("export API_TOKEN={} first", "FAKE-token-value"),
    ("export GITHUB_TOKEN='{}'", "abcdefgh"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalr/FAKE+K7MDENG"),
    ("aws configure set aws_secret_access_key {}", RANDOM),
    ("api_key={}", "supersecretvalue"),
    ('api_key = "{}"', "abc123def"),
    ('{{"client_secret": "{}", "page": 2}}', "s3cr3t-value"),
    ("X-Api-Key: {}", RANDOM),
    ("//registry.example.com/:_authToken={}", RANDOM),
    ("STRIPE_KEY={}", RANDOM),
    ("RAILS_MASTER_KEY={}", "abc123"),
    ("DB_PASSWORD_PROD={}", RANDOM),
    ("TOKEN_CI: {}", RANDOM),
    ("Log in with the token {} today", RANDOM),
    ("db:\n  password: {}\n  port: 5432", "hunter"),
    ('password = "{}"', "it's two words"),
    ("Server=db;Pwd={};Database=app", "Tr0ub4dor"),
    ("**Password:** {}", "Tr0ub4dor&3"),
    ("The password is {}.", "hunter2"),
    ('The password is "{}"', "correct horse"),
    ("machine example.com login bot password {}", "hunter22"),
    ("(PGPASSWORD={})", "hunter2"),
    ("token = login(password='{}')", "hunter2"),
    ("数据库密码：{}，不要外传", "hunter2"),
    ("postgres://app:{}@db.example.com/app", "hunter2"),
    ("postgres://app:{}@db.example.com/app", "p@ss:word"),
    ("postgres://app:{}@${{HOST}}/app", "ab/cd+ef"),
    ("smtp://me@example.com:{}@mail.example.com", "hunter2"),
    ("redis://:{}@localhost:6379", "hunter2"),
    ("https://{}@example.com/team/app.git", RANDOM),
    ("https://example.com/map?key={}&zoom=3", RANDOM),
    ("Authorization: Bearer {}", RANDOM),
    ('{{"Authorization": "Basic {}"}}', "Ym90OkZBS0U9MQ=="),
    ("Cookie: theme=dark; sessionid={}", RANDOM),
    ("curl -s -u admin:{} https://example.com", "hunter2"),
    ("mysql -u root -p{} app", "hunter2"),
    ("sshpass -p '{}' ssh host", "hunter2"),
    ("docker login -u bot -p {} example.com", "hunter2"),
    ("sqlcmd -S db -U sa -P {} -Q go", "hunter2"),
    ("mongosh -u app -p {} shop", "hunter2"),
    ('password: str = "{}"', "hunter2"),
    *(("DB_PASSWORD={} make", each) for each in ("ab,Xk29dk", "Xk29dk;3ls", "ab(Xk29", "a(X)k29")),
    ("PASSWORD={}) now", "hunter2(Xk29"),
    ("Pwd={};User Id=app", "Tr0u,b4dor"),
    ("redis-cli -h cache -a {} ping", "hunter2"),
    ("tool --password {} --verbose", "hunter2"),
    ("CREATE USER app WITH PASSWORD '{}';", "hunter"),
    ("CREATE USER app IDENTIFIED BY '{}';", "hunter"),
    ("<password>{}</password>", "hunter"),
    ("POSTGRES_PASSWORD={}", "my_own_words"),
    ("password={}", "topsecret"),
    ("PASSWORD={}", "jane.doe99"),
    (r"{{\"password\":\"{}\"}}", "hunter"),
    ("POSTGRES_PASSWORD: {}", "swordfish"),
    ("密码是{}，别外传", "123456"),
    ("https://example.com/?token={}&page=2", "abc123def"),
    ("api_key: {}", "123e4567-e89b-12d3-a456-426614174000"),
    ("AWS_SECRET_ACCESS_KEY={}", "/" + RANDOM),
    ("the password for staging is {}", "Blue!Moon42"),
    ("The API key for staging is {}", RANDOM),
    ("- name: DB_PASSWORD\n  value: {}", "Xk29dk3ls"),
    ('<add key="ApiKey" value="{}" />', RANDOM),
    ("<apiKey>{}</apiKey>", RANDOM),
    ("api_key:\n  {}", RANDOM),
    ("APP_KEY=base64:{}", RANDOM + "="),
    ("Ocp-Apim-Subscription-Key: {}", RANDOM),
    ('"auth": "{}"', RANDOM),
    ("a=Bearer%20{}", RANDOM),
    ("auth: {{user: 'me', pass: '{}'}}", "Xk29dk3ls"),
    ("keytool -storepass {} -list", "changeit"),
    ("Пароль: {}", "Zx9kq1mm"),
    ("SECRET_KEY = '{}'", "django-insecure-x!8z#k2$9q(w@3e&r5t^y7u"),
    *((f"a{each}{{}}", "ghp_" + RANDOM) for each in r"\n \t %3D %253D \u003d \x20 -".split()),
    ("\x1b[1m{}", "sk-" + RANDOM),
]

LOOK_ALIKES = """\
Fixed in 9f3c2ab, see 3b18e512dba79e4c8300dd08aeb37f8e728b8dad
token budget: 500
From now on use pnpm
Set user: postgres in compose.yml
max_tokens=4096 and TOKEN_TTL=3600 and PASSWORD_MIN_LENGTH=12
TOKEN_URL=https://example.com/oauth2/token
CACHE_KEY=3b18e512dba79e4c8300dd08aeb37f8e728b8dad
cache key: v1-deps-3b18e512dba79e4c
The request id is 123e4567-e89b-12d3-a456-426614174000
The token is base64 and the password is argon2id-hashed, the secret is HS256
Password: must be 12 characters
Set `password:` in the `database` block
password: required
API_KEY=$API_KEY, TOKEN=${CI_TOKEN}, PASSWORD=$env:DB_PASSWORD, secret: ${{ secrets.DEPLOY }}
API_KEY=<your key> or API_KEY=your-key-here or TOKEN=xxxxxxxx
token = os.environ["TOKEN"]
password = getpass.getpass()
connect(password=db_password, token=access_token)
if token == "expired"
The token is refreshed every 15 minutes; the password reset mail takes 2 minutes
Use a bearer token, not basic authorization
git@example.com:team/app.git and ssh://git@example.com:2222/team/app
http://localhost:3000/@vite/client and https://example.com:8443?to=me@example.com
postgres://app:${DB_PASSWORD}@db/app
mysql -u root -p app and mysql --port=3306 -P 3306
docker login --password-stdin and mkdir -p build
task-runner-for-the-2024-release, scikit-learn, disk-usage-alert-at-90-percent
-----BEGIN PUBLIC KEY----- is safe to share, a private key is not
git config user.signingkey 1A8656918A8D016B
Cost per token: 0.0004, time per token: 35.2ms, and the access token: 90-minute lifetime
The secret is 256-bit; API key: `SHOP_API_KEY`; tls_private_key = /srv/tls/shop.key
pullSecret: registry-v3 and existingSecret: shop-db-credentials
密码为PBKDF2加盐存储，令牌是JWT格式，免密码：`ssh-copy-id host`
fn check(password: &str, secret: &[u8], token: Option<String>)
let token = reply.body.oauth2Token; const secret = sharedSecret; bos_token=eos_token
Parse error, unexpected token: 'return'
`SMTP_PASSWORD`: Login of the mailbox. CI_TOKEN: write-only in pipelines
Send Bearer tokens/headers, or bearer authentication
password: SecretStr
secret: s3-creds, private_key = id_ed25519, token: v2.3.1, per token: $0.002, 密码为8-20位
The password is in 1Password, password = user1.password, second_pass=enabled
const token = reply.data?.login?.token; secret = config?.read("a")
mysql -p* or mysql * -p?* or curl -u *:* or https://*:*@host or sshpass -p * ssh
PGPASSWORD=* psql, --password=.+, API_TOKEN=ghp_*, token=[a-z0-9]{32}, mysql -p\\S+
npm_config_registry_url, hf_hub_download_timeout, sk-learn-compatible-estimators
task-3b18e512dba79e4c8300dd08aeb37f8e
self.token = token2; const password = req.body.password1; credential: DefaultAzureCredential
"forgotPassword": "Forgot password?", errors.password = "Password is required"
The password is SCRAM-SHA-256, and the token is RFC7519 compliant
--color-token: #ff00aa, token = 0x7FFFFFFF, password: 8..64, sudo passwd user1
def login(self, user='', passwd='', acct=''): pass force_zip64 to it
The bypass is temporary2, see the auth 3b18e512dba79e4c8300dd08aeb37f8e728b8dad commit
sort_key: createdAtTimestamp, key="row-3b18e512dba79e4c", token_address=0x6B175474E89094C44Da98b
password = sha256(raw), login(password=raw,user), {password:string;age:number}, token: base64url
sqlcmd -P $SA_PASSWORD, password: str = Field("x"), password = read_secret(
PWD=/home/me/app and SSH_KEY=~/.ssh/id_ed25519
""".splitlines()


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_known_by_its_shape(token):
    assert redact(f"Deploy with {token} now") == (f"Deploy with {REDACTED} now", ["access token"])


@pytest.mark.parametrize(("context", "secret"), IN_CONTEXT)
def test_only_the_secret_goes_and_a_second_pass_finds_nothing(context, secret):
    clean, kinds = redact(context.format(secret))
    assert clean == context.format(REDACTED) and kinds
    assert redact(clean) == (clean, [])


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH ", "EC "])
def test_a_private_key_goes_and_later_lines_keep_their_numbers(kind):
    clean, kinds = redact(f"Before\n{PEM.format(kind)}\nAfter")
    assert (clean, kinds) == (f"Before\n{REDACTED}\n\n\n\nAfter", ["private key"])


def test_a_private_key_with_its_end_cut_off_goes_too():
    assert RANDOM not in redact(PEM.format("RSA ").rpartition("\n")[0])[0]


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_survives(text):
    assert redact(text) == (text, [])


def test_every_string_of_a_json_value_is_redacted():
    kinds = []
    value = {"cues": [f"use ghp_{RANDOM}"], "env": {"db_password": "hunter2"}, "count": 3}
    clean = {"cues": [f"use {REDACTED}"], "env": {"db_password": REDACTED}, "count": 3}
    assert redact_all(value, kinds) == clean
    assert kinds == ["access token", "secret value"]
