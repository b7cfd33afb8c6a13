// The review page: its views, and the moderator's actions.
import { element, part, turns } from "./common.js";
import { chosenGrounds, decidable, showHistory, showItem } from "./card.js";
import { confirmed } from "./confirm.js";
import { showDashboard } from "./dashboard.js";
import { Step, canUndo, forgetSteps, uncertain } from "./deciding.js";
import { onKey } from "./keys.js";
import { showLearning } from "./learning.js";
import { loadNotices, showNotices } from "./notices.js";
import { loadChoices } from "./picker.js";
import { forgetRules, showRules } from "./rules.js";
import { clearSearch, hasSelection, selection, showSearch } from "./search.js";
import { api, filter, forgetKey, hasKey, report, signOutOfEveryTab, storeKey, tab } from "./session.js";
import { progress, say, sayResult, soFar } from "./status.js";

const POLL_SECONDS = 5;
const NEWS_SECONDS = 4;
const TYPING_SECONDS = 0.4;
const DOUBLE_CLICK_SECONDS = 0.5;
const MAX_COUNTED = 1000;
const fields = part("filter").elements;
const noteField = part("note").elements.note;
const drafts = new Map(); // the notes that are typed and not yet saved, by decision id
const nextTurn = turns();
let view = null; // "queue", "item", "search", "rules" or "dashboard", and null while nobody is signed in
let me = null;
let item = null; // the comment on the card
let busy = false;
let resting = null; // the timer that keeps the buttons off after an action

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
/** The moderator's own next step says what is wrong. */
const quietly = (request) => request.catch(() => {});

function refreshButtons() {
  const hasTarget = view === "search" ? hasSelection() : item && decidable(item);
  const isOff = busy || resting !== null;
  part("allow").disabled = part("remove").disabled = isOff || !hasTarget;
  part("skip").disabled = isOff || !item;
  part("undo").disabled = isOff || !canUndo();
}

function endRest() {
  clearTimeout(resting);
  resting = null;
  refreshButtons();
}

function setItem(next) {
  showItem((item = next));
  noteField.value = drafts.get(item?.decision_id) ?? "";
  part("skip").firstChild.textContent = item && !item.waiting ? "Next" : "Skip";
  if (item && !part("filter").contains(document.activeElement)) part("item").focus({ preventScroll: true });
}

async function showQueue(isLatest) {
  const [{ item: next, waiting }] = await Promise.all([api("review/next", { ...filter(), tab }), loadChoices()]);
  if (!isLatest()) return;
  setItem(next);
  part("count").textContent = `${waiting.toLocaleString("en")}${waiting >= MAX_COUNTED ? " or more" : ""} waiting`;
  part("empty").hidden = Boolean(next);
  if (next) return;
  part("empty").textContent = waiting
    ? "What waits is with other moderators, or you have skipped it. The search lists it."
    : "Nothing is waiting. New comments appear here by themselves.";
  setTimeout(() => isLatest() && load(), 1000 * POLL_SECONDS);
}

async function showOne(isLatest, id = location.hash.split("/")[1]) {
  const [found] = await Promise.all([api(`decisions/${encodeURIComponent(id)}`), loadChoices()]);
  if (!isLatest()) return;
  part("empty").hidden = true;
  setItem(found);
}

const VIEWS = { queue: showQueue, item: showOne, search: showSearch, rules: () => showRules(me), dashboard: showDashboard };

async function load(show = VIEWS[view]) {
  const isLatest = nextTurn();
  setItem(null); // a comment that is on its way out must not be decided
  report(null);
  const showing = show(isLatest);
  refreshButtons();
  try {
    await showing;
  } catch (error) {
    if (!isLatest()) return;
    part("count").textContent = "";
    part("empty").hidden = true;
    report(error, () => load());
  }
  refreshButtons();
}

function release(options) {
  if (view === "queue") api("review/release", { tab }, options).catch(() => {}); // else the hold runs out
}

function layOut(name) {
  view = name;
  document.body.classList.toggle("signed-in", Boolean(view));
  part("sign-in").hidden = Boolean(view);
  part("queue").hidden = view !== "queue" && view !== "item";
  part("search").hidden = view !== "search";
  part("rules").hidden = view !== "rules";
  part("dashboard").hidden = view !== "dashboard";
  part("filter").hidden = view !== "queue" && view !== "search";
  part("actions").hidden = !view || view === "dashboard" || view === "rules";
  part("empty").hidden = true;
  part("skip").hidden = view !== "queue";
  fields.search.hidden = fields.state.hidden = view !== "search";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
}

function route() {
  const [name, kind] = location.hash.slice(1).split("/");
  const next = ["search", "rules", "dashboard", "item"].includes(name) ? name : "queue";
  if (next !== "queue") release();
  if (next === "queue") part("filter").reset(); // a search's filter would hide waiting comments
  if (next === "search" && kind) [fields.kind.value, fields.state.value] = [kind, "all"];
  say("");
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
    if (!error.outdated) {
      say(error.summary ?? (uncertain(error) ? "That may not have been saved. It is safe to do it again." : "Nothing was saved."));
      report(error, error.retry && (() => act(error.retry)));
    }
  }
  busy = false;
  refreshButtons();
}

/** A second tap or key must not fall on a comment that has only just appeared. */
const thenRest = (work) => () =>
  act(async () => {
    await work();
    resting = setTimeout(endRest, 1000 * DOUBLE_CLICK_SECONDS);
  });

const note = () => noteField.value.trim() || null;

/** Show a comment as it now stands, after a decision on it was refused. */
async function showRefused(isLatest, old) {
  try {
    await showOne(isLatest, old.decision_id);
  } catch (error) {
    if (error.status !== 404) throw error;
    if (isLatest()) setItem({ ...old, waiting: false, erased: true });
  }
}

async function decideCard(action) {
  const shown = item;
  const verdict = { action, note: note(), ...(action === "remove" && chosenGrounds()) };
  const step = new Step(new Map([[shown.decision_id, shown.state]]), verdict);
  await step.run(progress(action));
  const wasRefused = step.tally.refused.length > 0;
  if (!wasRefused) drafts.delete(shown.decision_id);
  sayResult(action, step.tally);
  if (item?.decision_id !== shown.decision_id) return;
  await (wasRefused ? load((isLatest) => showRefused(isLatest, shown)) : load());
}

async function runOnSelection(step) {
  try {
    await step.run(progress(step.verdict.action));
  } catch (error) {
    throw Object.assign(error, { summary: soFar(step, uncertain(error)), retry: () => runOnSelection(step) });
  }
  sayResult(step.verdict.action, step.tally);
  if (view === "search") await load();
}

async function decideSelection(action) {
  const chosen = await selection().catch((error) => {
    throw Object.assign(error, { summary: "Nothing was changed." });
  });
  if (!chosen.seen.size) return say("None of these comments matches any more.");
  const asks = chosen.isEveryMatch || chosen.seen.size > 1 || (action === "remove" && chosen.rules.length > 0);
  const grounds = asks ? await confirmed(action, chosen) : {};
  if (grounds) await runOnSelection(new Step(chosen.seen, { action, ...grounds }));
}

const decide = (action) => (view === "search" ? decideSelection(action) : decideCard(action));

async function skip() {
  const { decision_id: id, waiting, erased } = item;
  if (waiting) await api("review/skip", { id, note: note() });
  else if (note() && !erased) await api("review/note", { id, note: note() });
  drafts.delete(id);
  say(waiting ? "Skipped." : "");
  if (view === "queue") await load();
}

async function undo() {
  const tally = await Step.undo(progress("undo"));
  sayResult("undo", tally);
  if (view === "queue" && tally.done.length === 1) return load((isLatest) => showOne(isLatest, tally.done[0]));
  // The server holds a single comment for the tab that undid it.
  if (view !== "queue") await api("review/release", { tab }).catch(() => {});
  if (view) await load();
}

async function addNote() {
  const [id, text] = [item.decision_id, note()];
  const noted = text && (await api("review/note", { id, note: text }));
  drafts.delete(id);
  if (item?.decision_id !== id) return;
  if (noted) showHistory(noted);
  part("note").reset();
  part("item").focus({ preventScroll: true });
}

/** Leave nothing of one moderator's work to the next. */
function signOut() {
  release();
  forgetKey();
  nextTurn();
  forgetSteps();
  drafts.clear();
  setItem(null);
  clearSearch();
  forgetRules();
  showLearning(null);
  showNotices(null);
  part("filter").reset();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const id of ["dashboard", "status", "name"]) part(id).replaceChildren();
  report(null);
  layOut(null);
  part("sign-in").elements.key.focus();
}

function offer(select, values) {
  select.replaceChildren(select.options[0], ...values.map((value) => element("option", { value }, value)));
  select.hidden = values.length < 2;
}

async function signIn() {
  if (!hasKey()) return signOut();
  const isLatest = nextTurn();
  try {
    const found = await api("review/me");
    if (!isLatest()) return;
    me = found;
    showLearning(me.learning);
    quietly(loadNotices());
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
    signOut();
    storeKey(location.hash.slice("#key=".length), false);
    history.replaceState(null, "", "#queue");
  } else if (view) return route();
  return signIn();
}

/** Keep up what changes without the moderator's doing. */
async function followNews() {
  if (view && !document.hidden) {
    await Promise.all([api("review/me").then((found) => showLearning(found.learning)), loadNotices()].map(quietly));
  }
  setTimeout(followNews, 1000 * NEWS_SECONDS);
}

function setBlur() {
  document.body.classList.toggle("blurred", part("blur").checked);
  localStorage.setItem("modsift-blur", part("blur").checked);
}

/** A person's double click may be set slower than the rest after each action. */
function ignoreSecondClick(event) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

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
noteField.addEventListener("input", () => drafts.set(item.decision_id, noteField.value));
fields.search.addEventListener("input", () =>
  load(async (isLatest) => {
    clearSearch();
    part("count").textContent = "Searching…";
    await pause(TYPING_SECONDS);
    if (isLatest()) await showSearch(isLatest);
  }),
);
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
part("search").addEventListener("change", endRest);
part("actions").addEventListener("click", ignoreSecondClick, { capture: true });
part("confirm").addEventListener("click", ignoreSecondClick, { capture: true });
part("allow").onclick = thenRest(() => decide("allow"));
part("remove").onclick = thenRest(() => decide("remove"));
part("skip").onclick = thenRest(skip);
part("undo").onclick = thenRest(undo);
part("more").onclick = () => load((isLatest) => showSearch(isLatest, true));
part("reveal").onclick = () => part("item").classList.add("shown");
part("blur").onchange = setBlur;
part("sign-out").onclick = signOutOfEveryTab;
document.addEventListener("keydown", (event) => view && onKey(event));
document.addEventListener("signed-out", signOut);
addEventListener("hashchange", start);
addEventListener("pagehide", () => release({ keepalive: true }));

part("blur").checked = localStorage.getItem("modsift-blur") === "true";
setBlur();
setTimeout(followNews, 1000 * NEWS_SECONDS);
start();
