// The view of a community's rules: moderators read them, and admins change them after a preview.
import { element, hint, marked, moment, part } from "./common.js";
import { Draft } from "./draft.js";
import { changeList, previewParts } from "./preview.js";
import { field, ruleCard } from "./rule.js";
import { api, report } from "./session.js";

const MERGED = "Someone has changed the rules meanwhile. Your changes are now on top of theirs, and are not saved yet.";
const list = element("div", { id: "rule-list", oninput: edited });
const panel = element("section", { id: "preview", className: "card", tabIndex: -1, ariaLabel: "Preview", hidden: true });
const versions = element("ol", { id: "versions" });
const older = button("Show older versions", () => attempt(() => showHistory(versions.lastChild.version)));
const [progress, controls] = [element("p", { id: "rules-status", role: "status" }), element("div")];
let me = null;
let draft = null;
let edits = 0; // a preview that comes after another edit is not that of the draft
let isBusy = false;
let previewed = null; // what the preview on the screen is of, and so what may be saved

function button(words, onclick, more) {
  return element("button", { type: "button", onclick, ...more }, words);
}

const isAdmin = () => me.role === "admin";
const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));
const fetchBook = (community) => api(`review/rules?${query({ community })}`);
const say = (words) => (progress.textContent = words);

function showControls() {
  const discard = () => confirm("Discard your changes to the rules?") && attempt(() => open(draft.book.community));
  const isOff = isBusy || !draft.isChanged;
  const focused = [...controls.children].indexOf(document.activeElement);
  const restore = previewed?.proposal.restore;
  // The second click of a double one must not save what the first has only just shown.
  const saveOnce = (event) => event.detail < 2 && attempt(() => save(previewed));
  controls.replaceChildren(
    button("Add a rule", add, { disabled: isBusy }),
    previewed
      ? button(restore ? `Restore version ${restore}` : "Save the rules", saveOnce, { className: "primary", disabled: isBusy })
      : button("Preview", () => attempt(() => preview(() => draft.proposal)), { className: "primary", disabled: isOff }),
    button("Discard", discard, { disabled: isOff }),
  );
  controls.children[focused]?.focus();
}

function edited() {
  edits++;
  panel.hidden = true;
  previewed = null;
  say(draft.isChanged ? "Not saved yet. Preview your changes to save them." : "");
  showControls();
}

function add() {
  draft.add();
  showList();
  edited();
  list.querySelector(".rule:last-of-type [name=name]").focus();
}

function entryButtons(entry, place) {
  const change = (work, focus) => () => {
    work();
    showList();
    edited();
    const cards = list.querySelectorAll(".rule");
    const card = cards[draft.entries.indexOf(entry)] ?? cards[Math.min(place, cards.length - 1)];
    (card?.querySelector(`[name=${focus}]:enabled`) ?? card?.firstChild)?.focus();
  };
  return element(
    "p",
    { className: "bar" },
    button("Move up", change(() => draft.move(entry, -1), "up"), { name: "up", disabled: !place }),
    button("Move down", change(() => draft.move(entry, 1), "down"), { name: "down", disabled: place === draft.entries.length - 1 }),
    button("Delete", change(() => draft.entries.splice(place, 1), "none"), { className: "danger" }),
  );
}

function showList() {
  const { entries, book } = draft;
  const problems = new Map(Object.entries(book.problems));
  const cards = entries.map((entry, k) => ruleCard(entry, k + 1, problems.get(entry.was?.name), isAdmin() && entryButtons(entry, k)));
  const none = "This community has no rules yet. A rule has a name for moderators to pick, and may act on words, links or authors at once.";
  const oninput = ({ target }) => (draft.appeal = target.value.trim() || null);
  const appeal = isAdmin()
    ? field("How an author appeals", element("textarea", { value: draft.appeal ?? "", rows: 2, dir: "auto", oninput }), "Authors are told this with each removal.")
    : draft.appeal && element("p", {}, "How an author appeals: ", element("bdi", {}, marked(draft.appeal)));
  list.replaceChildren(...[!cards.length && element("p", { className: "card" }, none), ...cards, appeal].filter(Boolean));
}

/** Open the rule that an error names, at its field. */
function pointAt({ message }) {
  const isNamed = ({ rule }, k) => [k + 1, `'${rule.name}'`, `"${rule.name}"`].some((each) => message.includes(`: rule ${each}:`));
  const card = list.querySelectorAll(".rule")[draft.entries.findIndex(isNamed)];
  if (!card) return;
  card.open = true;
  card.ontoggle();
  const name = [...message.matchAll(/: (?:author\.)?([a-z_]+)[.:]/g)].map((found) => found[1]).find((each) => card.querySelector(`[name=${each}]`));
  const control = card.querySelector(`[name=${name ?? "name"}]`);
  control.closest("details").open = true;
  control.focus();
}

/** Do one thing at a time. If it fails, all that was typed stays. */
async function attempt(work) {
  if (isBusy) return;
  isBusy = true;
  report(null);
  showControls();
  try {
    await work();
  } catch (error) {
    if (!error.outdated) {
      say(error.summary ?? "Nothing was saved.");
      report(error);
      if (error.status === 400 && draft?.isChanged) pointAt(error);
    }
  }
  isBusy = false;
  if (draft) showControls();
}

/** Return whether someone else had saved a version since the draft's. */
async function catchUp() {
  const book = await fetchBook(draft.book.community);
  if (book.version === draft.book.version) return false;
  draft.rebase(book);
  showList();
  await showHistory();
  return true;
}

async function preview(propose) {
  say("Trying it on the stored comments…");
  panel.hidden = true;
  previewed = null;
  const isMerged = await catchUp();
  const [proposal, before] = [{ ...propose(), community: draft.book.community }, edits];
  const found = await api("review/rules/preview", proposal);
  if (edits !== before) return;
  if (!found.changes.length) return say("These are the rules in force already.");
  const note = element("input", { value: draft.note, maxLength: 5000, autocomplete: "off", oninput: () => (draft.note = note.value) });
  panel.replaceChildren(field("Why, for the history", note), ...previewParts(found));
  previewed = { proposal, propose };
  panel.hidden = false;
  say(isMerged && draft.isChanged ? MERGED : "Not saved yet.");
  panel.focus({ preventScroll: true });
  panel.scrollIntoView();
}

async function save({ proposal, propose }) {
  let book;
  say("Saving…");
  list.inert = true; // what was typed meanwhile would be lost
  try {
    book = await api("review/rules", { ...proposal, seen: draft.book.version, note: draft.note.trim() || null });
  } catch (error) {
    if (error.status === 409) return preview(propose).then(() => report(error));
    const isUncertain = !error.status || error.status >= 500;
    throw Object.assign(error, isUncertain && { summary: "That may not have been saved. It is safe to save again." });
  } finally {
    list.inert = false;
  }
  show(book);
  say(`Saved. Version ${book.version} is in force.`);
  await showHistory().catch((error) => error.outdated || report(error));
}

/** A restored version would take the place of what was typed, as would another community's rules. */
function refuseIfChanged() {
  if (draft.isChanged) throw new Error("Save or discard your changes first.");
}

function versionLine({ version, time, by, note, changes }) {
  const restore = () =>
    attempt(async () => {
      refuseIfChanged();
      await preview(() => ({ restore: version }));
    });
  const isInForce = version >= draft.book.version;
  return element(
    "li",
    { version },
    element("b", {}, `Version ${version}`),
    `${isInForce ? ", in force" : ""}, ${by === "(file)" ? "from the rules file" : `by ${by}`}, ${moment(time)} `,
    isAdmin() && !isInForce && button("Restore…", restore, { className: "plain", ariaLabel: `Preview version ${version}, to restore it` }),
    note && element("p", { dir: "auto" }, marked(note)),
    changeList(changes),
  );
}

async function showHistory(before) {
  const { community } = draft.book;
  const found = await api(`review/rules/history?${query({ community, before })}`);
  if (draft.book.community !== community) return;
  if (!before) versions.replaceChildren();
  versions.append(...found.versions.map(versionLine));
  older.hidden = !found.more;
  versions.parentNode.hidden = !versions.firstChild;
}

function communityChoice() {
  const { community } = draft.book;
  const names = [...new Set([...me.communities, me.ownCommunity])];
  const select = element("select", { ariaLabel: "Whose rules" }, names.map((value) => element("option", { value, selected: value === community }, value || "The unnamed community")));
  select.onchange = () => {
    const chosen = select.value;
    select.value = community;
    attempt(async () => {
      refuseIfChanged();
      await open(chosen);
    });
  };
  return names.length > 1 && select;
}

function show(book) {
  draft = new Draft(book);
  const purpose = isAdmin() ? "On a card, keys 1 to 9 follow this order." : "An admin can change them.";
  const parts = [
    element("div", { className: "bar" }, communityChoice(), hint(`A rule that removes outranks one that allows, and both outrank one that holds. ${purpose}`)),
    list,
    panel,
    element("section", { className: "card", hidden: true }, element("h2", {}, "History"), versions, older),
    isAdmin() && element("div", { id: "rule-controls" }, progress, controls),
  ];
  part("rules").replaceChildren(...parts.filter(Boolean));
  showList();
  edited();
}

async function open(community) {
  const before = edits;
  const book = await fetchBook(community);
  if (edits !== before) return;
  if (community === undefined) me = { ...me, ownCommunity: book.community };
  show(book);
  await showHistory();
}

/** A draft outlives a visit to another view. */
export async function showRules(account) {
  me ??= account;
  if (!draft?.isChanged && !isBusy) await open(draft?.book.community);
}

export function forgetRules() {
  me = draft = previewed = null;
  for (const each of [part("rules"), list, panel, versions]) each.replaceChildren();
}

addEventListener("beforeunload", (event) => draft?.isChanged && event.preventDefault());
