"""What words, domains, patterns and finds catch, and what they leave alone."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsift.rules.book import RuleBook, Rules
from modsift.text.respelling import KINDS, respell


def catcher(**matchers):
    book = RuleBook(Rules.parse({"rules": [{"name": "A rule", **matchers}]}, "test"))
    return lambda text: book.matching([text])[0] is not None


WORDS = catcher(
    words=[
        *("coinblast", "fool", "bass", "god", "butt", "ano", "cocô", "imbécile", "cop", "won", "c++", "sos"),
        *("buy now", "go to town", "r&b", "дурак", "笨蛋", "ばか", "โง", "바보", "أحمق", "मूर्ख", "🤡", "xxx"),
    ]
)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Try COINBLAST!",
            "coinblast's",
            "#coinblast",
            "@coinblast",
            "my_coinblast_code",
            "ｃｏｉｎｂｌａｓｔ",
        ),
        *("c0inbl@st", "try C01NBL457!!", "(c0inblast).", "@c0inblast", "co!nblast", "ba$$", "f00l,really"),
        *(
            "c o i n b l a s t",
            "c.o.i.n.b.l.a.s.t.",
            "u r a f o o l",
            "f-0-0-l!",
            "b u y  n o w",
            "b u y n o w",
        ),
        *("t r y c o i n b l a s t t o d a y", "coin-blast", "coin.blast", "c*inbl*st", "f**l", "buy.now"),
        *(
            "сoinblаst",
            "COIΝBLAST",
            "𝐜𝐨𝐢𝐧𝐛𝐥𝐚𝐬𝐭",
            "ⓕⓞⓞⓛ",
            "ꜰᴏᴏʟ",
            "cóinblast",
            "you fóol",
            "f̶o̶o̶l̶",
            "a real сор",
        ),
        *("coin\u200bblast", "co\xadinblast", "big\u200bfool", "coooinblasttt", "foooool", "f000000l"),
        *(
            "coin<b></b>blast",
            "**coin**blast",
            "coin[i]blast[/i]",
            "&#99;oinblast",
            "https://coinblast.example",
        ),
        *("buy\n now", "Buy-Now", "buy n0w", "g0 t0 t0wn", "I like C++.", "R&B", "imbecile", "COCO\u0302"),
        *(
            "ты ДУРАК",
            "ты дуpак же",
            "д у р а к",
            "ты дураааак",
            "你是笨蛋吗",
            "笨 蛋",
            "笨*蛋",
            "きみはばかだ",
            "คนโงมาก",
        ),
        *("너 바보", "أَحْمَـــق", "तुम मूर्ख हो", "what a🤡"),
    ],
)
def test_a_word_is_found_however_it_is_written(text):
    assert WORDS(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "coinblaster", "bitcoinblast", "coin blast", "foolproof", "tomfoolery", "embassy", "button"),
        *("bas", "good", "gooood", "but", "buttt", "foo", "fol", "won't", "won’t", "c", "c+", "r b", "x x x"),
        *(
            "8455",
            "505",
            "$505",
            "5 0 5",
            "50s",
            "BA55",
            "b455",
            "60d",
            "xxxx",
            "b a s s o o n",
            "e m b a s s y",
        ),
        *(
            "feliz año",
            "the año",
            "añooo",
            "coco",
            "buy. Now",
            "buy it now",
            "go-d",
            "https://a.example/f00l",
        ),
        *(
            "это просто сор",
            "дурака",
            "笨。蛋",
            "คนโง่",
            "바보같이",
            "मूर्खता",
            "it's o s",
            "c o i n b l a s t e r",
        ),
    ],
)
def test_an_innocent_word_is_left_alone(text):
    assert not WORDS(text)


PLAIN = st.lists(st.text("abis", min_size=2, max_size=4).filter(lambda word: not re.search(r"(.)\1\1", word)))


@settings(derandomize=True, deadline=None)
@given(st.lists(PLAIN.filter(bool).map(lambda words: " ".join(words[:2])), min_size=1, max_size=5), PLAIN)
def test_on_plain_text_words_agree_with_a_regular_expression(phrases, words):
    text = " ".join(words)
    assert catcher(words=phrases)(text.upper()) == bool(re.search(rf"\b({'|'.join(phrases)})\b", text))


@pytest.mark.parametrize("kind", ["digits", "spaced", "repeated"])
def test_every_random_respelling_of_a_long_word_is_found(kind):
    random = Random(0)
    assert all(WORDS(f"Do try {respell('coinblast', KINDS[kind], 1, random)} today") for _ in range(100))


DOMAINS = catcher(
    domains=["https://Shop.Example/", "*.bücher.example", "xn--r8jz45g.example", "t.example.com"]
)


@pytest.mark.parametrize(
    "text",
    [
        *("shop.example", "See SHOP.EXAMPLE.", "https://a.b.shop.example:8080/x?y", "http://shop.example./x"),
        *("[here](https://shop.example)", "[https://good.example](https://shop.example)", "_shop.example_"),
        *(
            '<a href="//shop.example">www.good.example</a>',
            "[url=http://shop.example]x[/url]",
            "(shop.example)",
        ),
        *("https://good.example@shop.example", "https://good.example:x@shop.example", "sam@shop.example"),
        *(
            "https://good.example/go?to=https%3A%2F%2Fshop.example",
            "https://sh%6Fp.example",
            "shop&#46;example",
        ),
        *("https://shop.example\\@good.example", "shop。example", "ｓｈｏｐ.example", "sh\u200bop.example"),
        *(
            "shop dot example",
            "shop[.]example",
            "shop (dot) example",
            "t.example . com",
            "请看shop.example吧",
        ),
        *("https://xn--bcher-kva.example", "BÜCHER.example", "例え.example", "good.example/a,shop.example"),
    ],
)
def test_a_link_to_a_domain_is_found(text):
    assert DOMAINS(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "notshop.example",
            "not-shop.example",
            "shop.example.org",
            "shop.examples",
            "shop dot example dot org",
        ),
        *(
            "https://shop.example@good.example",
            "https://shop.example:80@good.example",
            "shop.example@good.example",
        ),
        *(
            "https://good.example/shop.example",
            "I went to the shop. Example two.",
            "example.com",
            "bucher.example",
        ),
        *("shop example", "xn--.example", "xn--ü.example"),
    ],
)
def test_another_domain_is_left_alone(text):
    assert not DOMAINS(text)


EMAIL, PHONE = catcher(finds=["email"]), catcher(finds=["phone"])


@pytest.mark.parametrize(
    "text",
    [
        *("Write to sam.doe+x@mail.example.com.", "SAM@EXAMPLE.ORG", "[me](mailto:sam@example.com)"),
        *(
            "email:sam@shop.example",
            "sam [at] example [dot] com",
            "sam at gmail dot com",
            "<sam@example.com>",
        ),
        "请发到12345@example.com谢谢",
    ],
)
def test_an_email_address_is_found(text):
    assert (EMAIL(text), PHONE(text)) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        *("+44 7700 900123", "+1 (202) 555-0143", "(202) 555-0143", "on 202-555-0143.", "202.555.0143"),
        *(
            "07700900123",
            "020 7946 0958",
            "06 39 98 12 34",
            "(11) 95555-0143",
            "Call me on 5550143",
            "555-123-4567",
        ),
        *(
            "whatsapp: 2025550143",
            "电话13800000000",
            "+12025550143",
            "07700 900123. 150p",
            "０７７００９００１２３",
        ),
    ],
)
def test_a_phone_number_is_found(text):
    assert (EMAIL(text), PHONE(text)) == (False, True)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-01-15",
            "call on 01.02.2024",
            "01-02-2024 10:30",
            "01.02.24 1030",
            "1914-1918",
            "05 2020 720362",
        ),
        *(
            "$1,234,567.89",
            "1 000 000 000",
            "+1234567.8901",
            "€ 202 555 0143",
            "0.1234567890",
            "3.14159265358",
        ),
        *("v10.0.19041.1234", "1.2.3+20240115103", "192.168.100.200", "1700000000", "order 0123456789"),
        *(
            "ISBN 0-306-40615-2",
            "#0123456789",
            "21-15 21-18 21-19",
            "100 200 300 400",
            "1 2 3 4 5 6 7 8 9 10",
        ),
        *("https://a.example/202-555-0143", "a0123456789f", "123e4567-e89b-12d3-a456-012345678901"),
        *(
            "10:30:00 +0100 2024",
            "git@example.com:a/b.git",
            "left-pad@1.3.0",
            "icon@2x.png",
            "@sam@social.example",
        ),
        *(
            "https://sam:pw@example.com",
            "https://blog.example/@sam.doe",
            "noreply@example.com",
            "sam@laptop.local",
        ),
        *("look at example dot com", "see you @ home.Bye", "+5 -3", "+1000000"),
    ],
)
def test_other_numbers_and_names_are_no_way_to_reach_someone(text):
    assert (EMAIL(text), PHONE(text)) == (False, False)


def test_patterns_ignore_case_and_markup_and_never_backtrack():
    caught = catcher(patterns=[r"\bpromo-\d{4}\b", "(?-i)^SALE", r"[?&]ref=\w+", "(a+)+$"])
    texts = ["Use PROMO-2024", "promo-<b>20</b>24", "SALE on", '<a href="/x?ref=sam">www.x.example</a>']
    assert all(map(caught, texts))
    assert not any(map(caught, ["promo-20245", "sale on", "a" * 100_000 + "!"]))


EVERYTHING = catcher(words=["fool", "a b"], domains=["a.example"], patterns=["zq"], finds=["email", "phone"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("afol01@$!|*._- \n'ö\u0301\u200bо笨่+(", max_size=30))
def test_no_text_hides_a_word_on_a_line_of_its_own(text):
    assert EVERYTHING(f"{text}\n\nwhat a fool")
