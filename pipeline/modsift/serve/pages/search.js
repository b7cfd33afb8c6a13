// The list of comments that match a search, and which of them are selected.
import { counted, element, marked, part } from "./common.js";
import { badges, decidable, exclusive, harmful, textOf } from "./card.js";
import { loadChoices, rulesFor } from "./picker.js";
import { api, filter } from "./session.js";

const PAGE = 50;
const MOST = 200; // that the server lists in one request
const EXCERPT = 300; // characters
const WAVES = "A decision on a wave's comment covers the whole wave.";
let listed = null; // the query that the rows answer, its description, and how many comments match it

const rows = () => [...part("found").children];
const boxes = () => [...part("found").querySelectorAll("input:enabled")];
const itemsThatAre = (checked) => boxes().filter((box) => box.checked === checked).map((box) => box.item);
export const hasSelection = () => part("every").checked || itemsThatAre(true).length > 0;

function row(item) {
  const text = marked(textOf(item), item.explanation?.words, EXCERPT);
  const id = `text-${item.decision_id}`;
  const box = element("input", { type: "checkbox", item, disabled: !decidable(item) });
  box.setAttribute("aria-labelledby", id);
  const facts = [...badges(item), element("span", {}, `score ${item.harm.toFixed(2)}`), item.held_by && element("span", {}, `with ${item.held_by}`)];
  const reveal = element("button", { className: "plain reveal", onclick: () => line.classList.add("shown") }, "Show the text");
  const line = element(
    "li",
    {},
    box,
    element("div", {}, element("p", { id, className: "text", dir: "auto" }, text), element("p", { className: "badges" }, facts, reveal)),
    element("a", { href: `#item/${item.decision_id}` }, "Open"),
  );
  return line;
}

function describe({ search = "", ...chosen }) {
  const names = Object.keys(chosen).map((name) => part("filter").elements[name].selectedOptions[0].text);
  return `${search.trim() ? `for “${search.trim()}”` : "with no words"} (${names.join(", ")})`;
}

function showSelection() {
  const [ticked, unticked] = [itemsThatAre(true).length, itemsThatAre(false).length];
  const count = part("every").checked ? listed.total - unticked : ticked;
  part("all").checked = ticked > 0 && !unticked;
  part("selected").textContent = count ? `${count.toLocaleString("en")} selected` : "";
}

/** Rows never stay under a search that they do not answer. */
export function clearSearch() {
  listed = null;
  part("found").replaceChildren();
  part("every").checked = false;
  part("selection").hidden = part("more").hidden = true;
}

export async function showSearch(isLatest, more = false) {
  const limit = more ? Math.min(rows().length + PAGE, MOST) : PAGE;
  const query = filter();
  const description = describe(query);
  if (!more) clearSearch();
  part("count").textContent = "Searching…";
  const [{ items, total }] = await Promise.all([api(`review/items?${new URLSearchParams({ ...query, limit })}`), loadChoices()]);
  if (!isLatest()) return;
  const earlier = new Map(boxes().map((box) => [box.item.decision_id, box]));
  part("found").replaceChildren(...items.map(row));
  for (const box of boxes()) {
    const old = earlier.get(box.item.decision_id);
    // A tick was given to the comment as it then stood.
    box.checked = old ? old.checked && old.item.state === box.item.state : part("every").checked;
  }
  listed = { query, description, total, spared: listed?.spared ?? new Set() };
  const hasMore = total > items.length;
  part("count").textContent = `${total.toLocaleString("en")} found${hasMore ? `, ${items.length} shown` : ""}`;
  part("selection").hidden = !items.length;
  part("every").parentNode.hidden = !hasMore && !part("every").checked;
  part("every").nextElementSibling.textContent = `Select all ${counted(total, "match", "matches")}`;
  part("more").hidden = !hasMore || limit === MOST;
  showSelection();
}

function selectedRows() {
  const items = itemsThatAre(true);
  const decided = items.filter((item) => item.outcome).length;
  return {
    seen: new Map(items.map((item) => [item.decision_id, item.state])),
    labels: harmful(items[0]).filter((label) => items.every((item) => harmful(item).includes(label))),
    exclusive: items.some(exclusive),
    ...rulesFor(items),
    scope: `You selected them in the search ${listed.description}.`,
    caveats: [decided && `This replaces ${counted(decided, "earlier decision")}.`, items.some((item) => item.wave) && WAVES],
  };
}

async function everyMatch() {
  const { query, description, spared } = listed;
  const shown = boxes().map((box) => ({ ...box.item, checked: box.checked }));
  const matches = await api(`review/matches?${new URLSearchParams(query)}`);
  const seen = new Map(Object.entries(matches.seen));
  const beyond = matches.total - seen.size;
  const leftOut = [...spared, ...shown.filter((item) => !item.checked).map((item) => item.decision_id)].filter((id) => seen.delete(id));
  const onScreen = shown.filter((item) => seen.has(item.decision_id));
  // A row that is out of date must not overwrite what has happened since.
  for (const item of onScreen) seen.set(item.decision_id, item.state);
  const unseen = seen.size - onScreen.length;
  return {
    ...matches,
    seen,
    ...rulesFor(onScreen.length ? onScreen : shown, unseen > 0),
    isEveryMatch: true,
    scope: `They are the matches of the search ${description}${leftOut.length ? `, without the ${leftOut.length} that you left out` : ""}.`,
    caveats: [
      unseen && `The list does not show ${unseen.toLocaleString("en")} of them.`,
      query.state !== "waiting" && "This replaces any earlier decision on them.",
      onScreen.some((item) => item.wave) && WAVES,
      beyond && `${counted(beyond, "more match", "more matches")} will need another round.`,
    ],
  };
}

/** Return what is selected: the state `seen` of each, the `rules` and `labels` that suit all, and words for the confirmation. */
export const selection = async () => (part("every").checked ? everyMatch() : selectedRows());

export function move(step) {
  const at = boxes().findIndex((box) => box.parentNode.contains(document.activeElement));
  boxes()[Math.max(at + step, 0)]?.focus();
}

export const focusedRow = () => document.activeElement.closest("#found li");

part("search").addEventListener("change", ({ target }) => {
  if (target.item) {
    // A comment that was left out stays so, even if "Show more" no longer lists it.
    if (target.checked) listed.spared.delete(target.item.decision_id);
    else listed.spared.add(target.item.decision_id);
  } else {
    for (const box of boxes()) box.checked = target.checked;
    part("every").checked &&= target === part("every");
    listed.spared.clear();
  }
  showSelection();
});
