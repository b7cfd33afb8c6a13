"""The plugin in a real WordPress, with a real server and a browser."""

import base64
import json
import random
import re
import shutil
import sqlite3
import tempfile
import xmlrpc.client
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect
from sqlalchemy import select
from standardwebhooks import Webhook

from helpers import ROOT
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.queue.store.moderating import withdraw
from modsift.queue.store.schema import items
from pages import opened
from queues import bearer
from services import Receiver, background, environment, free_ports, run, serving, until
from wordpress import PASSWORD, PLUGIN, Blog, installed

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
RULES = """rules:
  - {name: No spam, text: 'Do not sell <b>coins</b> & such.', words: [coinblast], action: remove}
  - {name: No spoilers, words: [spoiler]}
"""
WORDS = re.findall(
    r"\w+",
    "apple bread cloud dance eagle field garden harbour island jacket kettle lemon meadow needle orange "
    "pencil quilt river saddle table valley window yellow anchor bridge candle forest ladder mirror tunnel",
)
# Debian's own Akismet, with a stand-in for its service.
AKISMET = """
define('WPCOM_API_KEY', 'dummy-key-12');
require ABSPATH . 'wp-content/plugins/akismet/akismet.php';
add_filter('pre_http_request', function ($reply, $options, $url) {
    $is_spam = strpos($url, 'akismet.com') && strpos($options['body'], 'lychee');
    $body = strpos($url, 'verify-key') ? 'valid' : json_encode($is_spam);
    return strpos($url, 'akismet.com') ? ['headers' => [], 'body' => $body] : $reply;
}, 10, 3);
"""
_random = random.Random(0)


def text(word=""):
    """Return a harmless text that is no near-copy of another."""
    return " ".join(["I saw the", *_random.sample(WORDS, 7), word]).strip()


@pytest.fixture(scope="module")
def base():
    with tempfile.TemporaryDirectory() as folder, installed(Path(folder)) as base:  # a socket's path is short
        yield base


@pytest.fixture(scope="module")
def connected(base):
    with Blog(base, "connected").served() as blog:
        queue = f"sqlite:///{blog.folder}/queue.db"
        (blog.folder / "rules.yaml").write_text(RULES)
        options = f"--queue {queue} --rules rules.yaml --audit-rate 0 --webhook {blog.webhook}"
        with serving("builtin", blog.folder, options, MODSIFT_WEBHOOK_SECRET=SECRET) as server:
            with Database(queue) as database:
                site, key = add_account(database, "site", "site"), add_account(database, "one", "moderator")
            settings = {"address": server.url, "key": site, "secret": SECRET}
            shutil.copytree(PLUGIN, blog.content / "plugins/modsift")
            blog.set(active_plugins=["modsift/modsift.php"], modsift=settings)
            password = blog.php(
                "wp_insert_user(['user_login' => 'member', 'user_pass' => $password,"
                " 'user_email' => 'member@mail.example']);"
                "return WP_Application_Passwords::create_new_application_password(1, ['name' => 'app'])[0];",
                password=PASSWORD,
            )
            yield SimpleNamespace(blog=blog, server=server, key=key, settings=settings, password=password)


@pytest.fixture
def site(connected):
    # An earlier test's message that arrives while this one has modsift down would make its comment due.
    with closing(sqlite3.connect(connected.blog.folder / "queue.db", timeout=60)) as queue:
        until(lambda: not queue.execute("select 1 from modsift_outbox where target = 'site'").fetchall(), 120)
    yield connected
    assert connected.blog.faults() == []


@pytest.fixture
def blog(site):
    return site.blog


def told(site, id):
    return site.server.get(f"/v1/comments/{id}", headers=bearer(site.key))


def standing(site, id):
    statement = told(site, id).json()
    return statement["action"], statement["decided_by"]


def decide(site, id, action, route="decide"):
    body = {"ids": [told(site, id).json()["decision_id"]]}
    body |= {"action": action, "revise": True} if action else {}
    site.server.post(f"/v1/review/{route}", body, headers=bearer(site.key)).raise_for_status()


def becomes(blog, id, status):
    until(lambda: blog.status(id) == status, 60)


def sent(blog, id, ending=""):
    """Return the bodies that WordPress has sent to one of a comment's routes."""
    own = [each for each in blog.noted("sent") if each["url"].endswith(f"/{id}{ending}") and each["body"]]
    return [json.loads(each["body"]) for each in own]


def decisions(blog, id):
    return [each["action"] for each in sent(blog, id, "/decision")]


def rest(site, method, path, **body):
    url, admin = f"{site.blog.url}/?rest_route=/wp/v2/{path}", ("admin", site.password)
    reply = requests.request(method, url, json=body, auth=admin, timeout=60)
    assert reply.ok, reply.text
    return reply.json()


def message(blog, id, action, secret=SECRET, age=0, kind="decision.made"):
    body = json.dumps({"type": kind, "data": {"id": str(id), "action": action}})
    time = datetime.now(UTC) - timedelta(seconds=age)
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": "msg_1",
        "Webhook-Timestamp": str(int(time.timestamp())),
        "Webhook-Signature": "v1,AAAA " + Webhook(secret).sign("msg_1", time, body),
    }
    return requests.post(blog.webhook, body, headers=headers, timeout=60)


@contextmanager
def pointed_at(site, address):
    site.blog.set(modsift=site.settings | {"address": address})
    try:
        yield
    finally:
        site.blog.set(modsift=site.settings)


def down(site):
    return pointed_at(site, f"http://127.0.0.1:{free_ports(1)[0]}")


@contextmanager
def another_plugin(blog, code):
    path = blog.content / f"mu-plugins/other{_random.getrandbits(32)}.php"
    path.write_text(f"<?php {code}")
    try:
        yield
    finally:
        path.unlink()


def post(tab, words):
    tab.locator("#comment").fill(words)
    if tab.locator("#author").count():
        tab.locator("#author").fill("A reader")
        tab.locator("#email").fill("reader@mail.example")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Post Comment").click()


def row_action(tab, id, name):
    row = tab.locator(f"#comment-{id}")
    row.hover()
    with tab.expect_response("**/admin-ajax.php"):
        row.get_by_text(name, exact=True).click()


def test_the_pages_steps_lead_from_an_empty_blog_to_a_published_comment(base, browser, tmp_path):
    page = (ROOT / "docs/wordpress.md").read_text(encoding="utf-8")
    steps = re.findall(r"^\d+\. (.*?)(?=^\S)", page, re.DOTALL | re.M)
    assert len(steps) == 5
    install, pack, start = map(
        str.strip, re.search(r"```sh\n(.*?)\n *```", steps[0], re.DOTALL)[1].split("\n")
    )
    uploading, connecting, _, (allow,) = (re.findall(r"\*\*(.*?)\*\*", step) for step in steps[1:])
    (archive,), (words,) = (re.findall("`(.*?)`", steps[number]) for number in (1, 3))
    assert install.startswith("pip install")
    checkout, variables, log = tmp_path / "checkout", environment(tmp_path), tmp_path / "log"
    variables.pop("MODSIFT_ENCODER")
    shutil.copytree(ROOT / "integrations/wordpress", checkout / "integrations/wordpress")
    run(pack, checkout, variables)
    blog = Blog(base, "empty")
    start = start.replace("https://blog.example", blog.url) + " --port 0"

    with background(start, checkout, variables, log), blog.served():
        admin = blog.tab(browser, "/wp-admin/", "admin")
        admin.locator("#adminmenu .wp-menu-name", has_text=uploading[0]).click()
        for name in uploading[1:]:
            admin.locator(".page-title-action", has_text=name).click()
        admin.locator("#pluginzip").set_input_files(checkout / archive)
        admin.get_by_role("button", name="Install Now").click()
        admin.get_by_role("link", name="Activate Plugin").click()
        expect(admin.locator(".notice-info")).to_contain_text("checks no comments until")

        link = until(lambda: re.search(r"http\S+#key=\w+|error: .*", log.read_text()))[0]
        for name in connecting[:2]:
            admin.locator("#adminmenu").get_by_role("link", name=name, exact=True).click()
        expect(admin.locator(".wrap code")).to_have_text(start.removesuffix(" --port 0"))
        for name in connecting[2:]:
            admin.get_by_label(name).fill(re.search(rf"{name}: (\S+)", log.read_text())[1])
        admin.get_by_role("button", name="Save Changes").click()
        expect(admin.get_by_text("modsift answered, and the site key works")).to_be_visible()

        guest = blog.tab(browser, "/?p=1")
        post(guest, words)
        expect(guest.locator("body")).to_contain_text("An automated classifier held it.")
        assert words not in requests.get(f"{blog.url}/?p=1", timeout=60).text

        moderator = opened(browser, link)
        expect(moderator.locator("#text")).to_have_text(words)
        moderator.get_by_role("button", name=allow).click()
        until(lambda: words in requests.get(f"{blog.url}/?p=1", timeout=60).text, 60)
        guest.reload()
        expect(guest.locator("body")).to_contain_text("Your comment is published.")

        # A newcomer with nothing wrong needs no moderator.
        assert blog.status(blog.comment("Thank you, this was a useful read.").id) == "public"

        admin.goto(f"{blog.url}/wp-admin/plugins.php")
        admin.get_by_label("Deactivate modsift").click()
        admin.on("dialog", lambda dialog: dialog.accept())
        admin.get_by_label("Delete modsift").click()
        expect(admin.get_by_text("was successfully deleted")).to_be_visible()
        assert blog.sql("show tables like 'PREFIX_modsift'") == []
        assert blog.sql("select * from PREFIX_options where option_name like 'modsift%'") == []
        assert "modsift" not in json.dumps(blog.php("return get_option('cron');"))
        assert words in requests.get(f"{blog.url}/?p=1", timeout=60).text
    assert blog.faults() == []


def test_deciding_undoing_and_appealing_on_either_side(site, blog, browser):
    guest, words = blog.tab(browser, "/?p=1"), text("spoiler")
    post(guest, words)
    id, authors_page = int(blog.sql("select max(id) from PREFIX_modsift")[0][0]), guest.url
    expect(guest.locator("body")).to_contain_text('It may break the rule "No spoilers"')
    guest.get_by_role("button", name="Appeal").click()  # which puts it before other tests' comments
    expect(guest.locator("body")).to_contain_text("Your appeal is waiting")

    moderator = opened(browser, f"{site.server.url}/review#key={site.key}")
    for button, status in [("#allow", "public"), ("#undo", "pending"), ("#remove", "trash")]:
        if button != "#undo":
            expect(moderator.locator("#text")).to_have_text(words)
        moderator.locator(button).click()
        becomes(blog, id, status)

    guest.goto(f"{blog.url}/?p=1")
    guest.get_by_role("link", name="See why").click()
    assert guest.url == authors_page
    expect(guest.locator("body")).to_contain_text("A moderator made this decision.")
    reason = "It's a <b>joke</b> \\o/"
    guest.get_by_label("Why should it be published?").fill(reason)
    with down(site):
        guest.get_by_role("button", name="Appeal").click()
        expect(guest.get_by_role("alert")).to_have_text("Your appeal was not sent.")
    guest.get_by_role("button", name="Appeal").click()
    expect(guest.locator("body")).to_contain_text("Your appeal is waiting")
    moderator.reload()
    expect(moderator.locator("main")).to_contain_text(reason)
    moderator.locator("#allow").click()
    becomes(blog, id, "public")
    assert decisions(blog, id) == []

    admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
    row_action(admin, id, "Trash")
    until(lambda: standing(site, id) == ("remove", "moderator"), 60)
    admin.locator(f"#undo-{id}").get_by_text("Undo").click()
    until(lambda: standing(site, id) == ("allow", "moderator"), 60)
    admin.reload()
    row_action(admin, id, "Unapprove")
    until(lambda: standing(site, id) == ("review", "rule"), 60)
    row_action(admin, id, "Approve")
    until(lambda: standing(site, id) == ("allow", "moderator"), 60)
    assert message(blog, id, "remove").ok  # a late one
    assert (blog.status(id), decisions(blog, id)) == ("public", ["remove", "allow", "review", "allow"])
    assert sent(blog, id, "/decision")[0]["moderator"] == "admin"


def test_nothing_is_public_or_mailed_before_it_is_judged(site, blog):
    spy = (
        "add_action('http_api_debug', function () { global $wpdb; note('public', $wpdb->get_var("
        '"select comment_approved from $wpdb->comments order by comment_ID desc limit 1")); });'
    )
    expected = {"": ("public", ["Comment"]), "spoiler": ("pending", ["Please moderate"])}
    with another_plugin(blog, spy):
        for word, (status, subjects) in (expected | {"coinblast": ("trash", [])}).items():
            before = len(blog.noted("mail"))
            assert blog.status(blog.comment(text(word)).id) == status
            assert [
                re.search(r"\] (.*?):", each["subject"])[1] for each in blog.noted("mail")[before:]
            ] == subjects
    assert blog.noted("public")[:3] == ["0"] * 3


def test_only_the_author_finds_the_reason_and_it_is_text(site, blog, browser):
    reply = blog.comment(text("coinblast"), email="known@mail.example")
    page = requests.get(reply.headers["Location"], timeout=60)
    assert "Do not sell &lt;b&gt;coins&lt;/b&gt; &amp; such." in page.text
    assert page.headers["Referrer-Policy"] == "no-referrer"
    for guess in (str(reply.id), "0" * 32, "", "%27%20or%201"):
        assert requests.post(f"{blog.url}/?modsift={guess}", {"reason": "x"}, timeout=60).status_code == 404
    by_email = {f"comment_author_email_{blog.php('return COOKIEHASH;')}": "known@mail.example"}
    assert "?modsift=" not in requests.get(f"{blog.url}/?p=1", cookies=by_email, timeout=60).text

    member = blog.tab(browser, "/?p=1", "member")
    post(member, text())
    id = int(member.url.rpartition("-")[2])
    rest(site, "DELETE", f"comments/{id}")
    member.reload()
    member.get_by_role("link", name="See why").click()
    member.get_by_role("button", name="Appeal").click()
    expect(member.locator("body")).to_contain_text("Your appeal is waiting")
    assert sent(blog, id)[0]["author"] == "user-2"
    assert not re.search(r"mail\.example|Reader|\"127\.0\.0\.1", json.dumps(blog.noted("sent")))


def test_the_blogs_own_checks_stand(site, blog):
    blog.set(moderation_keys="pineapple", disallowed_keys="durian")
    with another_plugin(blog, AKISMET):
        words = ["pineapple", "pineapple coinblast", "durian", "lychee", "http://a.example http://b.example"]
        held, _, *rejected, _ = ids = [blog.comment(text(word)).id for word in words]
    assert [blog.status(id) for id in ids] == ["pending", "trash", "trash", "spam", "pending"]
    assert [told(site, id).status_code for id in rejected] == [404, 404]
    assert message(blog, held, "allow").ok
    assert (standing(site, held)[0], blog.status(held)) == ("allow", "pending")

    both = blog.comment(text("pineapple spoiler")).id
    decide(site, both, "allow")
    becomes(blog, both, "public")

    linking = [blog.comment(text("www.shop.example")), blog.comment(text(), url="http://shop.example")]
    assert [(blog.status(each.id), standing(site, each.id)[0]) for each in linking] == [
        ("pending", "allow")
    ] * 2

    blog.set(modsift=site.settings | {"hold_newcomers": "1"})
    newcomer = blog.comment(text()).id
    blog.set(modsift=site.settings)
    assert blog.status(newcomer) == "pending"


def test_rest_xmlrpc_and_trackbacks_are_judged_but_staff_and_notes_are_not(site, blog):
    member = {"post": 1, "author": 2, "author_name": "M", "author_email": "member@mail.example"}
    made = [rest(site, "POST", "comments", content=text(word), **member) for word in ("", "spoiler")]
    assert [each["status"] for each in made] == ["approved", "hold"]
    assert "No spoilers" in requests.get(made[1]["modsift_page"], timeout=60).text
    rest(site, "POST", f"comments/{made[1]['id']}", status="approved")
    assert standing(site, made[1]["id"]) == ("allow", "moderator")

    with xmlrpc.client.ServerProxy(f"{blog.url}/xmlrpc.php") as proxy:
        id = proxy.wp.newComment(1, "member", PASSWORD, 1, {"content": text("spoiler")})
        assert (blog.status(id), standing(site, id)) == ("pending", ("review", "rule"))
        proxy.wp.deleteComment(1, "admin", PASSWORD, id)
    assert (blog.status(id), standing(site, id)) == ("trash", ("remove", "moderator"))

    for word, status in [("", "pending"), ("coinblast", "trash")]:
        form = {
            "url": f"http://{status}.example/",
            "title": "A post",
            "excerpt": text(word),
            "blog_name": "B",
        }
        assert "<error>0" in requests.post(f"{blog.url}/wp-trackback.php?p=1", form, timeout=60).text
        assert blog.status(blog.sql("select max(id) from PREFIX_modsift")[0][0]) == status

    own = rest(site, "POST", "comments", post=1, content=text("coinblast"))["id"]
    notes = blog.php(
        "$comment = ['comment_post_ID' => 1, 'comment_author' => 'Shop', 'comment_author_email' => '',"
        " 'comment_author_url' => ''];"
        "return [wp_new_comment($comment + ['comment_content' => 'coinblast', 'comment_type' => 'note']),"
        " wp_insert_comment($comment + ['comment_content' => 'coinblast!', 'comment_type' => 'order_note'])];"
    )
    assert blog.status(own) == "public"
    reply = blog.comment(text(), comment_parent=notes[1]).id
    rest(site, "DELETE", f"comments/{own}")
    assert "context" not in sent(blog, reply)[0]
    assert [sent(blog, id) + decisions(blog, id) for id in [own, *notes]] == [[], [], []]


def edit(blog, id, words):
    blog.php(
        "wp_update_comment(wp_slash(['comment_ID' => $id, 'comment_content' => $new]));", id=id, new=words
    )


def test_an_edit_is_judged_again(site, blog):
    first = text()
    id = blog.comment(first).id
    for words, status in [(text("spoiler"), "pending"), (first, "public"), (text("coinblast"), "trash")]:
        edit(blog, id, words)
        assert blog.status(id) == status
    edit(blog, id, text())
    assert (blog.status(id), decisions(blog, id)) == ("trash", [])

    id = blog.comment(text("spoiler")).id
    with down(site):
        rest(site, "POST", f"comments/{id}", status="approved")
        edit(blog, id, text("coinblast"))
        assert blog.status(id) == "pending"
    blog.cron()
    assert blog.status(id) == "trash"  # the approval was of another text

    id = blog.comment(text()).id
    rest(site, "POST", f"comments/{id}", content=text("coinblast"))
    assert (blog.status(id), standing(site, id)) == ("public", ("allow", "moderator"))


def test_saving_a_comment_again_is_no_edit(site, blog):
    parts = [
        "it's",
        '"so"',
        "a\\b",
        "\\\\",
        "&",
        "&amp;",
        "&#39;",
        "<3",
        "a < b > c",
        "\r\n",
        "\n\n",
        "é",
        "🙂",
    ]
    parts += [
        '<a href="http://a.example/?a=1&b=2">link</a>',
        "<b>bold",
        "<script>x</script>",
        "&bogus;",
        "%s",
    ]
    texts = [text(" ".join(_random.sample(parts, 6))) for _ in range(12)]
    ids = [blog.comment(each).id for each in texts]
    blog.php(
        "foreach ($ids as $id) { wp_update_comment(['comment_ID' => $id, 'comment_author' => 'Another']);"
        r' $again = preg_replace("/\r?\n/", "\r\n", get_comment($id)->comment_content);'
        " wp_update_comment(wp_slash(['comment_ID' => $id, 'comment_content' => $again])); }",
        ids=ids,
    )
    assert [len(sent(blog, id)) for id in ids] == [1] * len(ids)

    plain = 'It\'s "so" & a\\b <3 é 🙂\nspoiler'
    id = blog.comment(plain).id
    item = site.server.get(f"/v1/decisions/{told(site, id).json()['decision_id']}", headers=bearer(site.key))
    assert item.json()["text"].split() == plain.split()


def test_while_modsift_is_down_nothing_is_lost(site, blog, browser):
    gone = blog.comment(text()).id
    with down(site):
        replies = [blog.comment(text(word)) for word in ("", "spoiler", "coinblast", "", "coinblast")]
        *_, trashed, approved = ids = [each.id for each in replies]
        assert {blog.status(id) for id in ids} == {"pending"}
        assert "waiting to be checked" in requests.get(replies[0].headers["Location"], timeout=60).text
        rest(site, "DELETE", f"comments/{trashed}")
        rest(site, "POST", f"comments/{approved}", status="approved")
        rest(site, "DELETE", f"comments/{gone}", force=True)
        blog.cron()
        assert message(blog, ids[0], "allow").status_code == 503
        admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
        expect(admin.locator(".notice-warning")).to_contain_text(
            "wait for modsift: 6. modsift did not answer"
        )
    blog.cron()
    assert [blog.status(id) for id in ids] == ["public", "pending", "trash", "trash", "public"]
    assert [standing(site, id)[0] for id in (trashed, approved, gone)] == ["remove", "allow", "remove"]
    assert blog.sql(f"select * from PREFIX_modsift where id = {gone} or due > 0") == []
    admin.reload()
    expect(admin.locator(".notice-warning")).to_have_count(0)


def test_a_slow_server_holds_a_comment_and_hangs_no_bulk_action(site, blog, browser):
    ids = [blog.comment(text("spoiler")).id for _ in range(4)]
    admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
    for id in ids:
        admin.locator(f"#cb-select-{id}").check()
    admin.locator("#bulk-action-selector-top").select_option("approve")
    site.server.process.suspend()
    try:
        late = blog.comment(text()).id
        admin.locator("#doaction").click()
        expect(admin.locator("#moderated")).to_contain_text("4 comments approved")
        assert (blog.status(late), sum(len(decisions(blog, id)) for id in ids)) == ("pending", 1)
    finally:
        site.server.process.resume()
    blog.cron()
    assert {standing(site, id) for id in ids} == {("allow", "moderator")}
    assert blog.status(late) == "public"


def test_a_decision_during_a_request_beats_its_reply(site, blog):
    meanwhile = (
        "add_action('http_api_debug', function ($reply, $kind, $class, $options, $url) {"
        " if (wp_doing_cron() && $options['method'] === 'PUT') { remove_all_actions('http_api_debug');"
        " $id = basename($url); wp_set_current_user(1);"
        " rest_do_request(new WP_REST_Request('DELETE', \"/wp/v2/comments/$id\")); wp_set_current_user(0);"
        " }}, 10, 5);"
    )
    with down(site):
        id = blog.comment(text()).id
    mails = len(blog.noted("mail"))
    with another_plugin(blog, meanwhile):
        blog.cron()
    until(lambda: standing(site, id) == ("remove", "moderator"), 60)
    assert (blog.status(id), len(blog.noted("mail"))) == ("trash", mails)


def test_one_bad_comment_blocks_no_other(site, blog, browser):
    with down(site):
        failing, refused, good = (blog.comment(text()).id for _ in range(3))
    faults = (
        "add_filter('pre_http_request', function ($reply, $options, $url) {"
        f" $code = [{failing} => 500, {refused} => 413][basename($url)] ?? 0;"
        " $body = json_encode(['error' => ['code' => $code, 'message' => 'Too <long>.']]);"
        " return $code ? ['response' => ['code' => $code], 'body' => $body] : $reply; }, 10, 3);"
    )
    with another_plugin(blog, faults):
        blog.cron()
    assert [blog.status(id) for id in (failing, refused, good)] == ["pending", "pending", "public"]
    blog.cron()
    assert [blog.status(id) for id in (failing, refused)] == ["public", "pending"]
    admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
    expect(admin.locator(".notice-warning")).to_contain_text("could not judge: 1. Too <long>.")
    row_action(admin, refused, "Approve")
    until(lambda: told(site, refused).ok, 60)


def test_the_webhook_trusts_no_message_and_says_what_it_cannot_do(site, blog):
    id = blog.comment(text("spoiler")).id
    other = base64.b64encode(bytes(32)).decode()
    for reply, cause in [
        (message(blog, id, "allow", secret=other), "secret"),
        (requests.post(blog.webhook, json={}, timeout=60), "secret"),
        (message(blog, id, "allow", age=600), "clocks"),
        (message(blog, id, "allow", age=-600), "clocks"),
    ]:
        assert (reply.status_code, cause in reply.headers["Modsift-Problem"]) == (401, True)
    assert len(sent(blog, id)) == 1
    for reply in (message(blog, id, "allow"), message(blog, "", "", kind="alert.drift")):
        assert (reply.status_code, reply.headers.get("Modsift-Problem")) == (200, None)
    assert blog.status(id) == "pending"

    blog.php("wp_delete_comment($id, true);", id=id)
    for unknown, cause in [(id, "deleted for good"), ("1 or 1", "no such comment"), (1, "no record")]:
        reply = message(blog, unknown, "allow")
        assert (reply.status_code, cause in reply.headers["Modsift-Problem"]) == (200, True)
    assert "Modsift-Problem" not in message(blog, id, "remove").headers


def test_an_erased_comment_is_removed_and_not_sent_back_into_the_queue(site, blog):
    id = blog.comment(text("spoiler")).id
    with Database(f"sqlite:///{blog.folder}/queue.db") as database:
        with database.writing() as connection:
            withdraw(connection, connection.scalars(select(items.c.seq).filter_by(caller_id=str(id))).all())
        becomes(blog, id, "trash")
        with database.reading() as connection:
            assert connection.scalars(select(items.c.text).filter_by(caller_id=str(id))).all() == [None]


def test_a_persons_hold_stands_until_a_moderator_decides(site, blog):
    allowed, removed = blog.comment(text()).id, blog.comment(text("coinblast")).id
    rest(site, "POST", f"comments/{allowed}", status="hold")
    rest(site, "POST", f"comments/{removed}", status="untrash")
    for id in (allowed, removed):
        assert message(blog, id, "allow").ok
        assert (blog.status(id), decisions(blog, id)) == ("pending", ["review"])
    decide(site, removed, "allow")
    becomes(blog, removed, "public")


def test_other_softwares_changes_stand_and_do_not_train(site, blog, browser):
    spam, held = blog.comment(text("spoiler lychee")).id, blog.comment(text("spoiler")).id
    mails = len(blog.noted("mail"))
    blog.set(comment_previously_approved="0")
    with another_plugin(blog, AKISMET):
        blog.php(
            "add_comment_meta($id, 'akismet_error', time());"
            "wp_schedule_single_event(time() - 1, 'akismet_schedule_cron_recheck');",
            id=held,
        )
        blog.cron()
        assert blog.php("return get_comment_meta($id, 'akismet_result', true);", id=held) == "false"
        admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
        nonce = admin.get_by_text("Check for Spam").first.get_attribute("data-nonce")
        form = {"action": "akismet_recheck_queue", "nonce": nonce, "id": spam}
        assert admin.request.post(f"{blog.url}/wp-admin/admin-ajax.php", form=form).ok
    blog.set(comment_previously_approved="1")
    assert (blog.status(spam), blog.status(held), len(blog.noted("mail"))) == ("spam", "pending", mails)
    decide(site, spam, "allow")
    assert "stays in WordPress's spam" in message(blog, spam, "allow").headers["Modsift-Problem"]
    assert blog.status(spam) == "spam"

    other = rest(site, "POST", "posts", title="Another", status="publish")["id"]
    public, waiting = (blog.comment(text(word), comment_post_ID=other).id for word in ("", "spoiler"))
    rest(site, "DELETE", f"posts/{other}")
    decide(site, waiting, "allow")
    assert message(blog, waiting, "allow").ok
    assert blog.status(waiting) == "post-trashed"
    blog.php("wp_untrash_post($id);", id=other)
    assert (blog.status(public), blog.status(waiting)) == ("public", "public")
    rest(site, "DELETE", f"posts/{other}", force=True)
    blog.cron()
    assert [decisions(blog, id) for id in (spam, held, public, waiting)] == [[]] * 4
    assert blog.sql(f"select * from PREFIX_modsift where id in ({public}, {waiting})") == []


def test_appeals_and_the_audit_sample_can_be_decided_in_wordpress(site, blog, browser):
    refused, granted = appealed = [blog.comment(text("coinblast")) for _ in range(2)]
    for each in appealed:
        requests.post(each.headers["Location"], {"reason": "Just a <i>joke</i>"}, timeout=60)
    kept, trashed, gone, *bulk = published = [blog.comment(text()).id for _ in range(5)]
    for id in published:  # this server draws no sample, and a report waits in the same way
        report = {"id": id, "reporter": "u1", "text": sent(blog, id)[0]["text"]}
        site.server.post("/v1/reports", report, headers=bearer(site.key)).raise_for_status()
    blog.php("wp_delete_comment($id, true);", id=gone)

    admin = blog.tab(browser, "/wp-admin/edit-comments.php", "admin")
    view, rows = (
        admin.get_by_role("link", name="To check"),
        admin.locator("#the-comment-list .column-modsift"),
    )
    view.click()
    expect(admin.locator(f"#comment-{refused.id}")).to_contain_text("Just a <i>joke</i>")
    waiting = rows.count()
    expect(view).to_have_text(f"To check ({waiting})")
    for id, name in [(refused.id, "Keep removed"), (granted.id, "Publish"), (kept, "Keep published")]:
        admin.locator(f"#comment-{id}").hover()
        with admin.expect_navigation():
            admin.locator(f"#comment-{id}").get_by_text(name, exact=True).click()
    row_action(admin, trashed, "Trash")
    for id in bulk:
        admin.locator(f"#cb-select-{id}").check()
    admin.locator("#bulk-action-selector-top").select_option(label="Keep as it is")
    admin.locator("#doaction").click()
    expect(view).to_have_text(f"To check ({waiting - 6})")
    blog.cron()
    assert [told(site, each.id).json()["appeal"] for each in appealed] == ["refused", "granted"]
    assert [blog.status(each.id) for each in appealed] == ["trash", "public"]
    assert [decisions(blog, id) for id in published] == [["allow"], ["remove"], [], ["allow"], ["allow"]]
    with down(site):
        admin.reload()
        expect(view).to_have_text("To check (?)")


def test_a_blog_with_no_trash_loses_no_comment(site, blog):
    (switch := blog.folder / "no-trash").touch()
    try:
        id = blog.comment(text("coinblast")).id
        assert blog.status(id) == "spam"
        decide(site, id, "allow")
        becomes(blog, id, "public")
        decide(site, id, None, "undo")
        becomes(blog, id, "spam")
    finally:
        switch.unlink()


def test_the_settings_page_says_what_is_wrong(site, blog, browser):
    admin = blog.tab(browser, "/wp-admin/options-general.php?page=modsift", "admin")
    with Receiver() as stranger:
        for label, value, said in [
            ("Address", "localhost:8000", "Nothing was saved. The address must be like"),
            ("Webhook secret", SECRET[:20], "Nothing was saved. The webhook secret is incomplete"),
            ("Address", f"http://127.0.0.1:{free_ports(1)[0]}", "modsift did not answer"),
            ("Address", stranger.url, "is not modsift"),
            ("Address", f"{site.server.url}/review", "Until that is mended"),
            ("Address", f" {site.server.url}/ ", "the site key works"),
            ("Site key", "msq_another", "does not know the site key"),
            ("Site key", site.settings["key"], "the site key works"),
        ]:
            admin.get_by_label(label).fill(value)
            with admin.expect_navigation():
                admin.get_by_role("button", name="Save Changes").click()
            expect(admin.locator(".wrap")).to_contain_text(said)
    assert not any(site.settings[name] in admin.content() for name in ("key", "secret"))
    assert told(site, 0).status_code == 404
