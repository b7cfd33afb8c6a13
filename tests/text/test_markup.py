"""Reading HTML, Markdown and BBCode, and telling quotes from the author's own words."""

import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from modsift.text.markup import reading
from modsift.text.markup.reading import locate, located_sentences, read_markup
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser

TOKENISER = Tokeniser(TextSettings(), "en")
URL = "https://example.org/a_b_c?d=1"


def whole(text):
    return " ".join(TOKENISER(read_markup([text]).whole[0]))


def own(text):
    found = read_markup([text]).own
    return " ".join(TOKENISER(found[0])) if found else None


SAME = {
    "you idiot": [
        "<p>you idiot</p>",
        "<P DIR=auto>you<BR/>idiot",
        '<div class="comment"><span style="font-family: Times New Roman">you</span></div><div>idiot</div>',
        "<!-- wp:paragraph --><p>you&nbsp;idiot</p><!-- /wp:paragraph -->",
        "<ul><li>you</li><li>idiot</li></ul>",
        "<table><tr><td>you</td><td>idiot</td></tr></table>",
        "you id<b></b>iot",
        'you id<b title="<">iot',
        "you id<!---->iot",
        "[you id<b></b>iot]",
        "you id**io**t",
        "you **id**iot",
        "you id__io__t",
        "you id~~io~~t",
        "you id||io||t",
        "you id`io`t",
        "you id[]()iot",
        "you id[b][/b]iot",
        "you id[i]iot",
        "you [COLOR=#ff0000][size=3]idiot[/size][/COLOR]",
        "[b:1a2b3c4d]you[/b:1a2b3c4d] idiot",
        "[list][*]you[*]idiot[/list]",
        "1. you\n2. idiot",
        "# you\n\n&amp;#x200B;\n\nidiot",
        "```python\nyou idiot\n```",
        '<pre><code class="lang-python">you idiot</code></pre>',
        "you &gt;!idiot!&lt;",
    ],
    f"see this {URL} now": [
        f'see <a href="{URL}" rel="nofollow ugc" target="_blank">this</a> now',
        f'see <a href="{URL}" title="{URL}">this</a> now',
        f'see this <a href="{URL}">https://example.org/a...</a>now',
        f"see [this]({URL}) now",
        f"see [th]({URL})is now",
        f"see this [{URL}]({URL})now",
        f"see this <{URL}>now",
        f"see this **{URL}** now",
        f"see [url={URL}]this[/url] now",
        f"see [URL='{URL}']this[/URL] now",
        f"see this [url]{URL}[/url]now",
        f'see <img alt="this" title="this" src="{URL}"> now',
        f"see ![this]({URL}) now",
        "see ![this|690x388](upload://abc.png) now",
        f"see this[img]{URL}[/img]now",
    ],
    f"see this {URL}": [f'see <a href="{URL}">this', f"see [this][1]\n\n[1]: {URL}"],
    "hi @sam there": [
        "hi <@123>there",
        "hi <@!123> there<t:1700000000:R>",
        'hi <a class="mention" href="/u/sam">@sam</a> there',
        "hi [@sam](/u/sam) there",
    ],
    "you 🤡": [
        'you <img src="/clown_face.png?v=9" title=":clown_face:" class="emoji" alt=":clown_face:">',
        f'you<img src="{URL}" alt="🤡" class="wp-smiley" style="height: 1em" />',
        "you :clown_face:",
        "you <:clown_face:123>",
    ],
    "what the f**k": [r"what the f\*\*k", "**what the f**k**", "<b>what the f**k</b>"],
}


@pytest.mark.parametrize(("plain", "marked"), [(plain, each) for plain in SAME for each in SAME[plain]])
def test_the_same_words_give_the_same_tokens(plain, marked):
    assert whole(marked) == " ".join(TOKENISER(plain))
    assert own(marked) is None


@pytest.mark.parametrize(
    "text",
    [
        *("", " a  b \n", "I <3 you", "a < b", "a < b and c > d", "a<b and c>d", "x <- y", "List<String>"),
        *(
            ">_<",
            ">.<",
            ">:(",
            "&gt;_&lt;",
            "&gt;:(",
            ">w<",
            "-> here",
            "^_^",
            r"¯\_(ツ)_/¯",
            ":) :p 10:100:3",
        ),
        *("f**k", "f**k this s**t", "f*ck*ng", "f*c*", "a*** and b***", "2*3*4", "2**3**4", "2 * 3 * 4"),
        *("snake_case", "snake_case_name", "@user", "@_sam_", "@sam_ and _x", "#1 fan", "don`t and can`t"),
        *(
            "[sic]",
            "[s]he said",
            "a[i] = b[0][1]",
            "[quote from the article] no",
            "[removed]",
            "<user> <url>",
        ),
        *("1. first", "- hello", "a || b || c", "https://example.org/_a_/*b*/c", "&lt;b&gt;", "<you idiot>"),
    ],
)
def test_text_that_only_looks_like_markup_is_unchanged(text):
    assert read_markup([text]) == ([text], {})


@pytest.mark.parametrize(
    "text",
    [
        "<you idiot>",
        "<p>a <you idiot> b</p>",
        "<b you idiot>a</b>",
        "<you idiot>a</you>",
        "<b you=idiot>a</b>",
        '<b class="you idiot">a</b>',
        '<b data-a="you idiot!">a</b>',
        '<p>a</p><a href="you idiot',
        '<a href="you idiot">a</a>',
        f'<a href="you idiot">{URL}</a>',
        f'<a href="{URL}" title="you idiot">a</a>',
        '<abbr title="you idiot">a</abbr>',
        f'<img src="{URL}" alt="you idiot">',
        '<img class="emoji" alt="😀" title="you idiot">',
        "a<!-- you idiot -->b",
        "<p>a</p><!-- you idiot",
        "<script>you idiot</script>",
        "<code>you idiot</code>",
        "```you idiot\na\n```",
        "```\nyou idiot",
        "`<you idiot>`",
        f'[a]({URL} "you idiot")',
        f"![you idiot]({URL})",
        f"[you idiot]: {URL}",
        "[you idiot]a[/you]",
        "[color=you idiot]a[/color]",
        "[b]you[/b][s idiot][/s]",
        "<you id[b][/b]iot>",
        "[spoiler=you idiot]a[/spoiler]",
        '[quote="you idiot"]a[/quote]',
        "[url=you idiot]a[/url]",
    ],
)
def test_markup_hides_no_words(text):
    assert "you idiot" in whole(text)


def test_words_in_a_tag_do_not_split_the_word_around_it():
    assert whole("you id<!-- nice -->iot now") == whole("you id<nice></nice>iot now") == "you idiot nice now"


def test_entities_are_left_to_be_decoded_once():
    assert read_markup(["<p>&amp;lt;b&amp;gt; &lt;i&gt;</p>"]).whole == ["&amp;lt;b&amp;gt; &lt;i&gt;"]


DISCOURSE = (
    '<aside class="quote no-group" data-username="sam" data-post="1" data-topic="4"><div class="title">\n'
    f'<div class="quote-controls"></div>\n<img loading="lazy" alt="" width="24" src="{URL}" class="avatar">'
    " sam:</div>\n<blockquote>\n<p>you fool</p>\n</blockquote>\n</aside>\n<p>be kind</p>"
)


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("> you fool\n\nbe kind", "you fool be kind"),
        ("> you fool\r\nbe kind", "you fool be kind"),
        ("> you\nfool\n\nbe kind", "you fool be kind"),
        ("&gt;you fool\n\nbe kind", "you fool be kind"),
        ("be\n >> you\n> - fool\nkind", "be you fool kind"),
        ("be kind\n>>> you\n\nfool", "be kind you fool"),
        (">>> you\n> fool\nbe kind", "you fool be kind"),
        ("<p>&gt; you fool</p><p>be kind</p>", "you fool be kind"),
        ("Sam Lee wrote:\n> you fool\nbe kind", "sam lee wrote you fool be kind"),
        ("On 3 May, Sam wrote:\n\n> you fool\nbe kind", "on 3 may sam wrote you fool be kind"),
        ("sam said:<blockquote>you fool</blockquote>be kind", "sam said you fool be kind"),
        ("be<blockquote>you<blockquote>old</blockquote>fool</blockquote>kind", "be you old fool kind"),
        ("be kind<blockquote>you fool", "be kind you fool"),
        ("</blockquote>be[/quote][quote]you fool[/quote]kind", "be you fool kind"),
        ("be[quote]you[QUOTE]old[/QUOTE]fool[/quote]kind", "be you old fool kind"),
        ("be kind [quote=sam]you fool", "be kind sam you fool"),
        ('[quote="sam, post:1, topic:4, full:true"]\nyou fool\n[/quote]\nbe kind', "sam you fool be kind"),
        ("[quote=sam post_id=1 time=2 user_id=3]you fool[/quote]be kind", "sam you fool be kind"),
        ("[QUOTE=sam;123]you fool[/QUOTE]be kind", "sam you fool be kind"),
        (DISCOURSE, "sam you fool be kind"),
        ('<aside class="quote"><blockquote>you fool</aside>be kind', "you fool be kind"),
    ],
)
def test_a_quote_is_seen_and_is_not_the_authors(text, seen):
    assert (whole(text), own(text)) == (seen, "be kind")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> you fool", ""),
        (">!!! you fool", ""),
        ("&gt;&lt;sam&gt; you fool", ""),
        ("you fool said:\n> a", "you fool said"),
        (f'<aside class="onebox" data-onebox-src="{URL}"><h3>A fool</h3></aside>', "<url>"),
        ("[quote][/quote]you fool", None),
        (">\nyou fool", None),
        ("<aside>you fool</aside>", None),
        ("```\n> you fool\n```", None),
        (r"\> you fool", None),
        (">!you fool!<", None),
    ],
)
def test_what_counts_as_the_authors(text, expected):
    assert own(text) == expected


WORDS = st.sampled_from(["you", "fool", "soup", "ação", "мир", "b", "42", "it's"])
INLINE = st.lists(
    st.builds(
        str.format,
        st.sampled_from(
            ["{}", "**{}**", "_{}_", "`{}`", "a**{}**b", "~~{} a~~", f"[{{}}]({URL})", "***{}***"]
        ),
        WORDS.filter(lambda word: word != "42"),
    ),
    min_size=1,
    max_size=5,
).map(" ".join)
BLOCKS = st.builds(
    str.format,
    st.sampled_from(
        ["{0}", "## {0}", "> {0}", "> > {0}\n> {1}", "- {0}\n- {1}", "1. {0}\n2. {1}", "{0}\n{1}"]
    ),
    INLINE,
    INLINE,
)
RENDERER = MarkdownIt("commonmark").enable("strikethrough")


@given(st.lists(BLOCKS, min_size=1, max_size=4).map("\n\n".join))
def test_markdown_reads_as_the_html_that_commonmark_makes_of_it(text):
    rendered = RENDERER.render(text)
    assert (whole(text), own(text)) == (whole(rendered), own(rendered))


TREES = st.recursive(
    (WORDS | st.sampled_from([" ", " & ", " a < b "])).map(html.escape),
    lambda inner: st.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name}>",
        st.sampled_from(["b", "i", "u", "p", "li", "blockquote"]),
        st.lists(inner, max_size=4),
    ),
)


class Browser(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.depth, self.whole, self.own = 0, "", ""
        self.feed(text)
        self.close()

    def handle_starttag(self, tag, attrs, step=1):
        self.handle_data(" " * (tag in ("p", "li", "blockquote")))
        self.depth += step * (tag == "blockquote")

    def handle_endtag(self, tag):
        self.handle_starttag(tag, [], -1)

    def handle_data(self, data):
        self.whole += data
        self.own += " " if self.depth else data


@given(st.lists(TREES, max_size=4).map("".join))
def test_html_and_bbcode_read_as_the_standard_parser_reads_the_html(text):
    expected, bbcode = Browser(text), re.sub(r"<(.*?)>", r"[\1]", text).replace("blockquote", "quote")
    for readings in map(read_markup, ([text], [bbcode])):
        assert html.unescape(readings.whole[0]).split() == expected.whole.split()
        assert html.unescape(readings.own.get(0, readings.whole[0])).split() == expected.own.split()


SCRAPS = [
    *"<>[]()*_`~|\\\"'=/:!#-@ \n\r\0é😀\ud83d\ufdd0\ufdd1",
    *("<b>", "</b>", "<p>", "<a href=", "</a>", "<img alt=", " title=", "<!--", "-->", "<x>", "</x>", "<@1>"),
    *(
        "<blockquote>",
        "</blockquote>",
        "[quote]",
        "[quote=",
        "[/quote]",
        "[b]",
        "[/b]",
        "[url=",
        "[/url]",
        "](",
    ),
    *("**", "~~", "||", "```", "\n> ", ">>> ", "&gt;", "\n1. ", ":smile:", " wrote:", "http://", "ZQ", "ZQ "),
]
SOUP = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)


@settings(max_examples=400)
@given(SOUP)
def test_any_text_keeps_its_words_and_they_are_found_in_it(text):
    located = locate(text)
    assert [located.whole] == read_markup([text]).whole
    assert len(located.whole) == len(located.starts) == len(located.ends)
    places = [located.starts[each.start()] for each in re.finditer("Z", located.whole)]
    assert len(set(places)) == len(places)
    assert all(text[place] == "Z" for place in places)
    if "=" not in text and "](" not in text:  # a setting, or an address that its label shows, is dropped
        assert len(places) == text.count("Z")
    bounds = [bound for _, *span in located_sentences(located) for bound in span]
    assert [0, *bounds, len(text)] == sorted([0, *bounds, len(text)])


@given(st.lists(SOUP, max_size=6))
def test_a_text_has_the_same_readings_in_any_batch(texts):
    alone = [read_markup([text]) for text in texts]
    assert read_markup(texts) == (
        [each.whole[0] for each in alone],
        {row: each.own[0] for row, each in enumerate(alone) if each.own},
    )


def test_plain_comments_are_not_parsed(monkeypatch):
    monkeypatch.delattr(reading, "_rewritten")
    texts = ["@sam_1 see https://example.org: it's #1 &amp; I <3 it 😀", "Two\nlines [sic], at 10:30"]
    assert read_markup(texts) == (texts, {})


@pytest.mark.parametrize("unit", ['<a x="', "<!--", "[quote]", "[b ", "[a](b(", "*a ", ">!", "> a\n", "\n "])
def test_a_long_run_of_unclosed_markup_is_read_to_its_end(unit):
    (seen,) = read_markup([unit * (100_000 // len(unit)) + " id<b></b>iot"]).whole
    assert seen.endswith("idiot")
