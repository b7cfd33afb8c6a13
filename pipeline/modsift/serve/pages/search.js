// The list of comments that match a search, of which many can be decided at once.
import { element, marked, part } from "./common.js";
import { badges } from "./card.js";
import { api, filter } from "./session.js";

const PAGE = 50;
const MOST = 200; // that the server decides in one request
const boxes = () => [...part("found").querySelectorAll("input")];
export const selected = () => boxes().filter((box) => box.checked).map((box) => box.item);

function row(item) {
  const text = marked(item.text ?? "(The text was not kept, or was erased.)", item.explanation?.words ?? []);
  const id = `text-${item.decision_id}`;
  const box = element("input", { type: "checkbox", item });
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

export async function showSearch(isLatest, more = false) {
  const count = more ? Math.min(boxes().length + PAGE, MOST) : PAGE;
  const chosen = new Set(more ? selected().map((item) => item.decision_id) : []);
  if (!more) part("found").replaceChildren(); // or an old list could be decided under a new search
  part("count").textContent = "Searching…";
  const { items } = await api(`review/items?${new URLSearchParams({ ...filter(), limit: count })}`);
  if (!isLatest()) return;
  part("found").replaceChildren(...items.map(row));
  for (const box of boxes()) box.checked = chosen.has(box.item.decision_id);
  part("all").checked = false;
  part("more").hidden = items.length < count || count === MOST;
  part("count").textContent = items.length < count ? `${items.length} found` : `The first ${count}`;
}

export function move(step) {
  const at = boxes().findIndex((box) => box.parentNode.contains(document.activeElement));
  boxes()[Math.max(at + step, 0)]?.focus();
}

export const focusedRow = () => document.activeElement.closest("#found li");

part("all").addEventListener("change", () => boxes().forEach((box) => (box.checked = part("all").checked)));
