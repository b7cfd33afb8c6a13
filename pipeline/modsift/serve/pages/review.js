// The review page: its views, the moderator's actions, and the keys for them.
import { element, part, turns } from "./common.js";
import { chosenLabels, showHistory, showItem } from "./card.js";
import { showDashboard } from "./dashboard.js";
import { focusedRow, move, selected, showSearch } from "./search.js";
import { api, filter, report, storeKey, storedKey } from "./session.js";

const POLL_SECONDS = 5;
const MAX_COUNTED = 1000;
const fields = part("filter").elements;
const nextTurn = turns();
let view = null; // "queue", "item", "search" or "dashboard", and null while nobody is signed in
let item = null; // the comment on the card
let busy = false;
let decided = []; // the decision ids of each step that can be undone

const targets = () => (view === "search" ? selected() : item ? [item] : []);
const say = (message) => (part("status").textContent = message);

function refreshButtons() {
  part("allow").disabled = part("remove").disabled = part("skip").disabled = busy || !targets().length;
  part("undo").disabled = busy || !decided.length;
}

function setItem(next) {
  showItem((item = next));
  if (item && !part("filter").contains(document.activeElement)) part("item").focus({ preventScroll: true });
}

async function showQueue(isLatest) {
  const { item: next, waiting } = await api("review/next", filter());
  if (!isLatest()) return;
  setItem(next);
  part("count").textContent = `${waiting.toLocaleString("en")}${waiting >= MAX_COUNTED ? " or more" : ""} waiting`;
  part("empty").hidden = Boolean(next);
  part("empty").textContent = waiting
    ? "What waits is with other moderators, or you have skipped it. The search lists it."
    : "Nothing is waiting. New comments appear here by themselves.";
  if (!next) setTimeout(() => isLatest() && load(), 1000 * POLL_SECONDS);
}

async function showOne(isLatest) {
  const found = await api(`decisions/${encodeURIComponent(location.hash.split("/")[1])}`);
  if (isLatest()) setItem(found);
}

async function load(more) {
  const isLatest = nextTurn();
  setItem(null); // a comment that is on its way out must not be decided
  report(null);
  refreshButtons();
  try {
    await { queue: showQueue, item: showOne, search: showSearch, dashboard: showDashboard }[view](isLatest, more);
  } catch (error) {
    if (!isLatest()) return;
    part("count").textContent = "";
    part("empty").hidden = true;
    report(error, () => load());
  }
  refreshButtons();
}

function release(options) {
  if (view === "queue" && item) api("review/release", {}, options).catch(() => {}); // else the hold runs out
}

function layOut(name) {
  view = name;
  document.body.classList.toggle("signed-in", Boolean(view));
  part("sign-in").hidden = Boolean(view);
  part("queue").hidden = view !== "queue" && view !== "item";
  part("search").hidden = view !== "search";
  part("dashboard").hidden = view !== "dashboard";
  part("filter").hidden = view !== "queue" && view !== "search";
  part("actions").hidden = !view || view === "dashboard";
  part("empty").hidden = true;
  part("skip").hidden = view !== "queue";
  fields.search.hidden = fields.state.hidden = view !== "search";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
}

function route() {
  const [name, kind] = location.hash.slice(1).split("/");
  release();
  const next = ["search", "dashboard", "item"].includes(name) ? name : "queue";
  if (next === "queue") part("filter").reset(); // a search's filter would hide waiting comments
  if (next === "search" && kind) [fields.kind.value, fields.state.value] = [kind, "all"];
  layOut(next);
  if (view === "search") fields.search.focus();
  return load();
}

/** Do one thing at a time. If it fails, the comment and its note stay, and doing it again is safe. */
async function act(work) {
  if (busy) return;
  busy = true;
  refreshButtons();
  report(null);
  try {
    await work();
  } catch (error) {
    say(error.status ? "Nothing was saved." : "That may not have been saved. It is safe to do it again.");
    report(error);
  }
  busy = false;
  refreshButtons();
}

/** Another moderator may have come first, which is no fault. */
async function change(path, body) {
  try {
    return await api(path, body);
  } catch (error) {
    if (error.status !== 409) throw error;
    return { done: [], refused: { all: error.message } };
  }
}

function summary(verb, { done, refused }) {
  const [first, ...others] = Object.values(refused);
  const own = done.length ? `${verb}${done.length > 1 ? ` ${done.length} comments` : ""}.` : "Nothing was changed.";
  return [own, first, others.length && `${others.length} more were left too.`].filter(Boolean).join(" ");
}

const note = () => part("note").elements.note.value.trim() || null;

async function decide(action) {
  const [chosen, from] = [targets(), view];
  const body = { action, note: note(), labels: item && action === "remove" ? chosenLabels() : null };
  const result = { done: [], refused: {} };
  // Only a decision that the moderator has seen is replaced.
  for (const revise of [false, true]) {
    const ids = chosen.filter((each) => Boolean(each.outcome) === revise).map((each) => each.decision_id);
    const { done, refused } = ids.length ? await change("review/decide", { ...body, ids, revise }) : { done: [] };
    result.done.push(...done);
    Object.assign(result.refused, refused);
  }
  if (result.done.length) decided.push(result.done);
  say(summary(action === "allow" ? "Allowed" : "Removed", result));
  if (view === from) await load();
}

async function skip() {
  await api("review/skip", { id: item.decision_id, note: note() });
  say("Skipped.");
  if (view === "queue") await load();
}

async function undo() {
  const result = await change("review/undo", { ids: decided.at(-1) });
  decided.pop();
  say(summary("Undone", result));
  if (view !== "queue" || result.done.length !== 1) return view && load();
  const isLatest = nextTurn();
  setItem(null);
  const restored = await api(`decisions/${result.done[0]}`);
  if (!isLatest()) return;
  part("empty").hidden = true;
  setItem(restored);
}

async function addNote() {
  const [id, text] = [item.decision_id, note()];
  const noted = text && (await api("review/note", { id, note: text }));
  if (item?.decision_id !== id) return;
  if (noted) showHistory(noted);
  part("note").reset();
  part("item").focus({ preventScroll: true });
}

function signOut() {
  storeKey(null);
  nextTurn();
  setItem(null);
  decided = [];
  for (const id of ["found", "dashboard", "status", "name"]) part(id).replaceChildren();
  layOut(null);
  part("sign-in").elements.key.focus();
}

function offer(select, values) {
  select.replaceChildren(select.options[0], ...values.map((value) => element("option", { value }, value)));
  select.hidden = values.length < 2;
}

async function signIn() {
  if (!storedKey()) return signOut();
  const isLatest = nextTurn();
  try {
    const me = await api("review/me");
    if (!isLatest()) return;
    part("name").textContent = me.name;
    offer(fields.label, me.labels);
    offer(fields.community, me.communities);
    part("sign-in").reset();
    await route();
  } catch (error) {
    if (!isLatest()) return;
    if (error.status === 403) signOut();
    report(error, error.status === 403 ? null : signIn);
  }
}

function start() {
  // A sign-in link carries the key after its #, which no server or proxy sees.
  if (location.hash.startsWith("#key=")) {
    storeKey(location.hash.slice("#key=".length), false);
    history.replaceState(null, "", "#queue");
  } else if (view) return route();
  return signIn();
}

function setBlur() {
  document.body.classList.toggle("blurred", part("blur").checked);
  localStorage.setItem("modsift-blur", part("blur").checked);
}

const press = (id) => () => part(id).checkVisibility() && part(id).click();
const KEYS = {
  a: press("allow"),
  r: press("remove"),
  s: press("skip"),
  u: press("undo"),
  b: () => part("blur").click(),
  v: () => (focusedRow() ?? part("item")).classList.add("shown"),
  n: () => part("note").elements.note.focus(),
  q: () => (location.hash = "queue"),
  d: () => (location.hash = "dashboard"),
  "/": () => (view === "search" ? fields.search.focus() : (location.hash = "search")),
  j: () => move(1),
  k: () => move(-1),
  x: () => focusedRow()?.querySelector("input").click(),
  o: () => focusedRow()?.querySelector(":scope > a").click(),
  "?": () => part("keys").showModal(),
};
for (let k = 1; k <= 9; k++) KEYS[k] = () => item && !part("labels").hidden && part("labels").querySelectorAll("input")[k - 1]?.click();

document.addEventListener("keydown", (event) => {
  if (!view || event.ctrlKey || event.metaKey || event.altKey || part("keys").open) return;
  if (event.target.matches("select, input:not([type=checkbox], [type=radio])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  // A key that is held down must not decide the comments that follow.
  if (!Object.hasOwn(KEYS, key) || (event.repeat && key !== "j" && key !== "k")) return;
  event.preventDefault();
  KEYS[key]();
});

function onSubmit(id, work) {
  part(id).addEventListener("submit", (event) => {
    event.preventDefault();
    work(event.target.elements);
  });
}

onSubmit("sign-in", ({ key, stay }) => {
  storeKey(key.value.trim(), stay.checked);
  signIn();
});
onSubmit("note", () => act(addNote));
onSubmit("filter", () => {
  fields.search.blur();
  load();
});
part("filter").addEventListener("change", (event) => {
  if (event.target === fields.search) return;
  // These kinds never wait, so the search would otherwise find none.
  if (event.target === fields.kind && ["removed", "overturned", "disputed"].includes(fields.kind.value)) fields.state.value = "all";
  load();
});
part("filter").addEventListener("pointerup", (event) => event.target.addEventListener("change", () => event.target.blur(), { once: true }));
part("search").addEventListener("change", refreshButtons);
part("allow").onclick = () => act(() => decide("allow"));
part("remove").onclick = () => act(() => decide("remove"));
part("skip").onclick = () => act(skip);
part("undo").onclick = () => act(undo);
part("more").onclick = () => load(true);
part("reveal").onclick = () => part("item").classList.add("shown");
part("help").onclick = KEYS["?"];
part("blur").onchange = setBlur;
part("sign-out").onclick = () => {
  release();
  signOut();
};
document.addEventListener("signed-out", signOut);
addEventListener("hashchange", start);
addEventListener("pagehide", () => release({ keepalive: true }));

part("blur").checked = localStorage.getItem("modsift-blur") === "true";
setBlur();
start();
