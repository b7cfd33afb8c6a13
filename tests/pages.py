"""Using the server's pages in a browser, over a network that delays and loses."""

from playwright.sync_api import expect

from modsift.queue.store.accounts import add_account
from modsift.queue.store.items import get_item
from queues import bearer, version

expect.set_options(timeout=30_000)
LABELS = version("multiclass", ["ok", "rude", "spam"])
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


def opened(browser, url, **options):
    tab = browser.new_page(**options)
    # With `haste`, a stalled request gives up sooner.
    tab.add_init_script(
        "const wait = AbortSignal.timeout;"
        "AbortSignal.timeout = (ms) => wait.call(AbortSignal, ms / (window.haste ?? 1))"
    )
    tab.goto(url)
    return tab


def reviewing(browser, world, name="one", role="moderator", **options):
    key = add_account(world.database, name, role)
    return opened(browser, f"{world.server.url}/review#key={key}", **options)


def appealing(world, id):
    """Return a function with which a site passes on an appeal's reason."""
    path, headers = f"/v1/decisions/{id}/appeal", bearer(add_account(world.database, "forum", "site"))
    return lambda reason: world.server.post(path, {"reason": reason}, headers=headers).raise_for_status()


def outcomes(world, ids):
    return [get_item(world.database, id).outcome for id in ids]


def press(tab, key, then):
    tab.keyboard.press(key)
    expect(tab.locator("#text")).to_have_text(then)
    expect(tab.locator("#allow")).to_be_enabled()


def click(tab, name, then):
    """Click a button, and wait for the status line."""
    tab.get_by_role("button", name=name).click()
    expect(tab.get_by_role("status")).to_contain_text(then)


def search(tab, words):
    tab.get_by_role("searchbox").fill(words)
    tab.keyboard.press("Enter")


def delayed(tab, pattern, start):
    """Start a request, and return a function that lets its reply through."""
    held = []
    tab.route(pattern, lambda route: held.append((route, route.fetch())), times=1)
    start()
    while not held:
        tab.wait_for_timeout(20)

    def arrive():
        with tab.expect_event("requestfinished"):
            held[0][0].fulfill(response=held[0][1])
        tab.wait_for_timeout(200)

    return arrive


def lose(tab, pattern, after=0, arrives=True):
    """Let some requests through, and lose the next one's reply, or the request itself."""

    def drop(route):
        if arrives:
            route.fetch()
        route.abort()

    tab.route(pattern, drop, times=1)
    if after:
        tab.route(pattern, lambda route: route.continue_(), times=after)
