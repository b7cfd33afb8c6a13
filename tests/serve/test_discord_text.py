"""What the Discord bot reads and writes, and what it needs to start. tests/system runs the bot."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.serve.discord_text import Key, heading, notice, without_ids
from test_imports import TRAINING_STACK, without

KEY = Key(10**17, 10**18)
IDS = st.integers(10**17, 2**64 - 1)
VARIABLES = {
    "MODSIFT_DISCORD_TOKEN": "a.b-c",
    "MODSIFT_URL": "http://127.0.0.1:8000",
    "MODSIFT_SITE_KEY": "msq_key",
    "MODSIFT_WEBHOOK_SECRET": "whsec_c2VjcmV0",
}


@given(IDS, IDS)
def test_a_key_comes_back_from_its_id(channel, message):
    assert Key.parse(str(Key(channel, message))) == (channel, message)


@pytest.mark.parametrize("id", [None, "", "8841", "12-34", f"{KEY}\n", f"discourse:{KEY}"])
def test_another_sites_id_is_no_key(id):
    assert Key.parse(id) is None


@given(IDS)
def test_no_id_or_emoji_reaches_the_server(id):
    text = f"<@{id}><@!{id}> <@&{id}> see <#{id}> </ban list:{id}>, a<a:dumb_cat:{id}>b <t:1700000000:R>"
    assert without_ids(text) == "@user@user @role see #channel /ban list, a b"


@pytest.mark.parametrize(
    "text",
    [
        "1 < 2 > 0",
        "<@you fool>",
        "<:you_fool:1>",
        "https://tenor.com/view/cat-gif-1 you fool",
        ":smile: 😀 <https://a.example>",
    ],
)
def test_what_discord_shows_as_text_stays(text):
    assert without_ids(text) == text


def repeated(alphabet):
    return st.builds(str.__mul__, st.text(alphabet, min_size=1, max_size=8), st.integers(1, 500))


@given(repeated("a*_ \n😀"), repeated("a`@ \n😀"), st.sampled_from(["remove", "review"]))
def test_a_notice_fits_and_loses_nothing(reasons, text, action):
    statement = {"action": action, "appeal": None, "how_to_appeal": "Write.", "statement": reasons}

    async def make():
        return notice(KEY, statement, text)

    made = asyncio.run(make())
    content, files = made["content"], {each.filename: each.fp.read().decode() for each in made["files"]}
    before, *quoted = content.split("```")
    assert len(content.encode("utf-16-le")) <= 4000
    assert content.startswith(heading(KEY, statement) + "\n")
    assert files.get("reasons.txt") == reasons or reasons in before.replace("\\", "")
    assert (quoted, files.get("your-message.txt")) in [([f"\n{text}\n", ""], None), ([], text)]
    assert made["view"].children[0].custom_id == f"appeal:{KEY}"


@pytest.mark.parametrize(
    "name, value",
    [
        ("MODSIFT_DISCORD_TOKEN", ""),
        ("MODSIFT_DISCORD_TOKEN", "Bot hush.hush"),
        ("MODSIFT_DISCORD_TOKEN", "hüsh"),
        ("MODSIFT_URL", "127.0.0.1:8000"),
        ("MODSIFT_URL", "http://me:hush@127.0.0.1"),
        ("MODSIFT_SITE_KEY", " "),
        ("MODSIFT_WEBHOOK_SECRET", ""),
        ("MODSIFT_WEBHOOK_SECRET", "whsec_hush1"),
        ("MODSIFT_WEBHOOK_SECRET", "msq_hush"),
    ],
)
def test_a_bad_variable_is_named_and_not_shown(cli, monkeypatch, name, value):
    for each in (VARIABLES | {name: value}).items():
        monkeypatch.setenv(*each)
    message = cli("discord", fails=True)
    assert message.startswith(f"error: Set {name} to ") and "hush" not in message


def test_the_extra_is_named_and_needs_no_server(monkeypatch):
    monkeypatch.delenv("MODSIFT_DISCORD_TOKEN", raising=False)
    code = "import modsift.cli; sys.argv = ['modsift', 'discord']; modsift.cli.main()"
    (line,) = without(["discord"], code).stderr.splitlines()
    assert "modsift[discord]" in line
    (line,) = without([*TRAINING_STACK, "sqlalchemy", "uvicorn"], code).stderr.splitlines()
    assert "Set MODSIFT_DISCORD_TOKEN" in line
