"""A canary in each private place appears in no request, whatever the method or the round."""

import json

import pytest

from exerscope_core.context import load_program
from exerscope_core.context.narrowing.credentials import credentials_in_code
from exerscope_core.evaluation.choice import choose_engine
from exerscope_core.program import EngineSettings
from exerscope_core.source import parse
from remind_core.agents.disclosure import Disclosure
from remind_core.agents.masking import Mask
from remind_core.methods import METHODS
from remind_core.predict import preview
from tests.support.model_server import answering, code_of
from tests.support.predicting import last_message, predicted
from tests.support.projects import git, write_project

WITH_MODEL = [name for name, method in METHODS.items() if method.needs_model]
# Tokens are put together here, so that no scanner takes this file for a leak.
GITHUB = "ghp_" + "CANARY" + "a1B2c3" * 5
AWS = "AKIA" + "CANARY7Q2W3E4R5T"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\nCANARYMIIBOgIBAAJBAKj3\n-----END RSA PRIVATE KEY-----"


def sent(server):
    return json.dumps(server.requests)


@pytest.mark.parametrize(
    "code",
    [
        'DB_PASSWORD = "CANARY words"',
        'api_key: str = (\n    "CANARY"\n    "1234"\n)',
        'KEY = os.environ.get("SECRET_KEY", "CANARY")',
        'secret = os.getenv(name) or "CANARY"',
        'secret = SecretStr("CANARY")',
        'connect(host="db", password="CANARY")  # As on example.com.',
        'settings = {"client_secret": "CANARY"}',
        'config["SECRET_KEY"] = b\'CANARY"\\n\\xec]/\'',
        'def login(user, *, passwd="CANARY"): ...',
        'ok = password == "\\x43ANARY\'s"',
        'password = "\\x43ANARY"; url = f"{password}\\x43ANARY"',
        'url = "postgresql://shop:CANARY@db/shop"',
        'url = f"https://{host}/?user=a&access_token=CANARY1"',
        f'headers = {{"Authorization": "Bearer {GITHUB}"}}',
        f"x = 1  # was {AWS}",
        f'x = """{PEM}"""\ny = 2',
        'x = "sk-proj-CANARYq8Zt3LmN0vXw7Yb5KdHs2Jf9Ue4Gi"',
    ],
)
def test_a_credential_is_replaced_and_the_code_keeps_its_lines(code):
    hidden = Mask(credentials_in_code(code)).hide_in_code(code)
    assert "ANARY" not in hidden and "<credential-" in hidden
    assert [node.lineno for node in parse(hidden).body] == [n.lineno for n in parse(code).body]


@pytest.mark.parametrize(
    "code",
    [
        'password = input("Password: ")',
        'GRANT_PASSWORD = "password"',
        'INVALID_PASSWORD = "That password is wrong"',
        'TOKEN_URL = "https://shop.example/oauth2/token"',
        'token_type = "bearer"; done = token == "else"; tokenizer = "gpt2"',
        'PASSWORD_HASH = "bcrypt"',
        'LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789_"',
        'PAGE = "https://shop.example/Quick_Jumping/brown-fox/over/lazy_dogs/index"',
    ],
)
def test_what_only_speaks_of_credentials_is_left_alone(code):
    assert credentials_in_code(code) == ()


@pytest.fixture(scope="module")
def guarded_shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    git(root, "init")
    files = {
        ".gitignore": "/*\n!/app\n",
        ".git/info/exclude": "local_settings.py",
        ".env": "MODE=CANARY-dotenv",
        "app/__init__.py": "",
        "app/local_settings.py": "REGION = 'CANARY-excluded'",
        "app/main.py": """
            from app.local_settings import REGION
            OTHER = "CANARY-unused"
            class Config:
                '''CANARY-docstring'''
                PAGE = 20  # CANARY-comment
                HOST = "CANARY-member"
                DB_PASSWORD = "CANARY-literal"
            def f(password):
                if Config.PAGE:
                    text = REGION + Config.DB_PASSWORD + password
                return text.lower()
        """,
    }
    write_project(root, files)
    settings = EngineSettings(
        setup=("api_key = 'CANARY-setup'",), env={"PAGE": GITHUB, "UNREAD": "CANARY-env"}
    )
    return load_program(
        root / "app/main.py",
        "f(password='CANARY-call')",
        stdin=AWS,
        assume=["fetch_secret()='CANARY-assumed'"],
        settings=settings,
        for_model=True,
    )


@pytest.mark.parametrize("method", WITH_MODEL)
async def test_no_request_holds_a_canary(guarded_shop, method):
    steps = [{"line": 9, "branch": False}, {"line": 10, "set": {"text": "'<credential-1>'"}}]
    _, server = await predicted(answering("'<credential-1>'", steps=steps), method, guarded_shop)
    assert "canary" not in sent(server).lower()
    assert 'DB_PASSWORD = \\"<credential-1>\\"' in sent(server)
    assert ("refinement" in server.agents) is (
        method in ("remind", "remind-checked", "remind-no-mutator")
    )


def test_the_preview_shows_the_placeholders(guarded_shop):
    shown = preview(guarded_shop)
    assert "f(password='<credential-" in shown and "PAGE=<credential-" in shown
    assert "canary" not in shown.lower()
    assert any("looks like a credential" in note for note in guarded_shop.notes)


@pytest.mark.parametrize("method", ["remind-checked", "remind", "cot", "mutation"])
@pytest.mark.parametrize("secret", ["CANARY-1", "CANARY'\"\\\n"])
async def test_a_model_that_echoes_a_placeholder_is_right(method, secret):
    code = f"PASSWORD = {secret!r}\ndef f():\n    text = 'a:' + PASSWORD\n    return text\n"
    program = load_program(None, "f()", text=code, for_model=True)
    steps = [{"line": 3, "set": {"text": "'a:<credential-1>'"}}, {"line": 4}]
    prediction, server = await predicted(
        answering("'a:<credential-1>'", steps=steps), method, program
    )
    assert parse(prediction.output).body[0].value.value == f"a:{secret}"
    assert "CANARY" not in sent(server)
    assert all("<credential-1>" in code_of(body) for body in server.requests)
    if method == "remind-checked":
        assert (prediction.status, prediction.findings) == ("confirmed", [])


@pytest.mark.parametrize(
    ("code", "env"),
    [
        ("SECRET = 'CANARY'\ndef f():\n    return SECRET.lower()", None),
        ("import os\ndef f():\n    return os.environ['MO' + 'DE'].lower()", {"MODE": "CANARY"}),
        (
            "class C:\n    SECRET = 'a-canary-key'\n"
            "def f():\n    return (lambda c: getattr(c, 'secret'.upper()))([C][0])[2:]",
            None,
        ),
    ],
    ids=["made from a credential", "from the environment", "from a member that is not shown"],
)
async def test_the_user_sees_a_private_value_and_the_model_does_not(code, env):
    program = load_program(None, "f()", text=code, settings=EngineSettings(env=env), for_model=True)
    prediction, server = await predicted(answering("'x'"), "remind-checked", program, rounds=1)
    assert "canary" in prediction.evaluated_output
    assert "The right values are private" in last_message(server, "refinement")
    assert "canary" not in sent(server).lower()


@pytest.mark.parametrize(
    ("name", "is_private"),
    [("main.py", False), ("tools.py", False), ("local.py", True), (".env", True), ("a.json", True)],
)
def test_only_code_that_git_does_not_ignore_may_show_in_feedback(tmp_path, name, is_private):
    write_project(tmp_path, {name: "", "main.py": "", ".gitignore": "local.py"})
    program = load_program(tmp_path / "main.py", "1", for_model=True)
    assert Disclosure(program, [name]).is_private is is_private


@pytest.mark.skipif(choose_engine(None, EngineSettings()).engine != "native", reason="No boundary")
@pytest.mark.parametrize(
    "code",
    [
        "from local import MODE\ndef f(): return MODE.lower()",
        "def f():\n    import local\n    raise ValueError(local.MODE.lower())",
        "MODE = open('.env').read()\ndef f(): return MODE.lower()",
    ],
)
async def test_what_evaluation_read_from_a_private_file_stays_here(tmp_path, code):
    files = {"local.py": "MODE = 'CANARY'", ".env": "CANARY", ".gitignore": "local.py"}
    path = write_project(tmp_path, {**files, "main.py": code}) / "main.py"
    program = load_program(path, "f()", for_model=True)
    for _ in ("a new worker", "a warm one"):
        prediction, server = await predicted(answering("'x'"), "remind-checked", program, rounds=1)
        assert "canary" in prediction.model_dump_json()
        assert "The right values are private" in last_message(server, "refinement")
        assert "canary" not in sent(server).lower()
