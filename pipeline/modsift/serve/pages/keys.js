// The keyboard's way to the page's controls.
import { part } from "./common.js";
import { pickByKey } from "./picker.js";
import { focusedRow, move } from "./search.js";

const press = (id) => () => part(id).checkVisibility() && part(id).click();
const searchBox = part("filter").elements.search;
const KEYS = {
  a: press("allow"),
  r: press("remove"),
  s: press("skip"),
  u: press("undo"),
  m: press("whole"),
  w: press("unblind"),
  b: () => part("blur").click(),
  v: () => (focusedRow() ?? part("item")).classList.add("shown"),
  n: () => part("note").elements.note.focus(),
  q: () => (location.hash = "queue"),
  l: () => (location.hash = "rules"),
  d: () => (location.hash = "dashboard"),
  "/": () => (searchBox.checkVisibility() ? searchBox.focus() : (location.hash = "search")),
  j: () => move(1),
  k: () => move(-1),
  x: () => focusedRow()?.querySelector("input").click(),
  o: () => focusedRow()?.querySelector(":scope > a").click(),
  "?": () => part("keys").showModal(),
};
for (let k = 1; k <= 9; k++) KEYS[k] = () => part("labels").checkVisibility() && part("labels").querySelectorAll("input")[k - 1]?.click();

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const dialog = document.querySelector("dialog[open]");
  if (event.target.matches("select, textarea, input:not([type=checkbox], [type=radio])")) {
    if (event.key !== "Escape") return;
    event.preventDefault(); // or it would empty the search box
    event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  if (pickByKey((dialog ?? part("item")).querySelector(".picker"), key)) return event.preventDefault();
  if (dialog) return;
  // A key that is held down must not decide the comments that follow.
  if (!Object.hasOwn(KEYS, key) || (event.repeat && key !== "j" && key !== "k")) return;
  event.preventDefault();
  KEYS[key]();
}

part("help").onclick = KEYS["?"];
