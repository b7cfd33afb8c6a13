// Decisions that have not taken effect on the site.
import { ago } from "./card.js";
import { counted, element, hint, marked, number, part, turns } from "./common.js";
import { api, report } from "./session.js";

const AIMS = { allow: "Not published", remove: "Not removed", review: "Not put back on hold" };
const nextTurn = turns();
let shown = null;

function dismissal(words, notices) {
  async function onclick(event) {
    if (event.detail > 1) return; // another notice may have moved under the pointer
    try {
      await loadNotices("review/notices/dismiss", { ids: notices.map((each) => each.id) });
    } catch (error) {
      if (!error.outdated) report(error);
    }
  }
  return element("button", { onclick }, words);
}

function line(notice) {
  const { action, problem, retried, text, url, community, comment_id: id, decision_id: item } = notice;
  const name = text ? element("bdi", { className: "text" }, marked(text)) : element("bdi", {}, id ? `comment ${id}` : "a comment");
  const what = action ? [element("b", {}, `${AIMS[action]}${retried ? " yet" : ""}: `), item ? element("a", { href: `#item/${item}` }, name) : name] : element("b", {}, "An alert is not sent yet.");
  const site = /^https?:\/\//.test(url) && element("a", { href: url, target: "_blank", rel: "noreferrer" }, "See it on the site");
  const facts = [ago(notice.time), community, retried ? "The server keeps trying" : "The server has given up", site].filter(Boolean);
  const words = [element("p", { className: "what" }, what), element("p", { dir: "auto" }, problem), hint(facts.flatMap((each, k) => (k ? [" · ", each] : each)))];
  return element("li", {}, element("div", {}, words), dismissal("Dealt with", [notice]));
}

export function showNotices(found) {
  const box = part("notices");
  box.hidden = !found?.total;
  // Drawing it anew takes away the focus and a selection, so that waits for news or the next minute.
  const state = JSON.stringify([found, Math.floor(Date.now() / 60_000)]);
  if (state === shown) return;
  shown = state;
  const [summary, list] = box.children;
  if (box.hidden) {
    box.open = true;
    return list.replaceChildren();
  }
  const { notices, total } = found;
  const subject = notices.every((each) => each.action) ? "decision" : "message";
  summary.textContent = `${counted(total, `${subject} has`, `${subject}s have`)} not taken effect on the site`;
  const all = notices.length > 1 && element("li", {}, hint(total > notices.length && `There are ${number(total - notices.length)} more.`), dismissal(`These ${notices.length} are dealt with`, notices));
  list.replaceChildren(...notices.map(line), ...(all ? [all] : []));
}

export async function loadNotices(path = "review/notices", body = undefined) {
  const isLatest = nextTurn();
  const found = await api(path, body);
  if (isLatest()) showNotices(found);
}
