// What a change of the rules would have done to the comments that the queue has.
import { counted, element, hint, marked, moment, number } from "./common.js";

const WOULD = { remove: "removed", review: "held", allow: "released" };
const WAS = { remove: "Now removed", review: "Now held", allow: "Now allowed" };
const DID = { remove: "removed", allow: "allowed" };
const whole = (value) => number(Math.round(value));

export const changeList = (changes) => element("ul", {}, changes.map((change) => element("li", {}, marked(change))));

function example({ decision_id: id, text, was, outcome }) {
  const reveal = element("button", { type: "button", className: "plain reveal", onclick: () => line.classList.add("shown") }, "Show the text");
  const facts = [element("span", {}, WAS[was]), outcome && element("span", { className: `badge ${outcome}` }, `${DID[outcome]} by a moderator`)];
  const line = element(
    "li",
    {},
    element("p", { className: "text", dir: "auto" }, marked(text, [], 200)),
    element("p", { className: "badges" }, facts, element("a", { href: `#item/${id}` }, "Open"), reveal),
  );
  return line;
}

function effect({ rule, action, comments, allowed, removed, in_all_traffic: all, examples }, { unread }) {
  const isDisputed = (action === "allow" ? removed : allowed) > 0;
  const decided = allowed + removed ? `Moderators allowed ${number(allowed)} of them, and removed ${number(removed)}.` : "No moderator has decided any of them.";
  return element(
    "section",
    { className: "effect" },
    element("h3", {}, element("bdi", {}, `“${rule}”`), `: ${counted(comments, "stored comment")} newly ${WOULD[action]}`),
    element("p", { className: isDisputed ? "problem" : "" }, decided),
    unread > 0 && all && element("p", {}, `In all traffic, that is about ${whole(all.value)}, and likely from ${whole(all.low)} to ${whole(all.high)}.`),
    element("ul", { className: "examples" }, examples.map(example)),
  );
}

function basis({ comments, since, complete, read, unread, sampled, unnoticed }) {
  if (!comments) return "The queue has no comment to try this on.";
  const tried = `This was tried on ${complete ? "all" : "the latest"} ${counted(comments, "comment")}, since ${moment(since)}.`;
  if (!unread) return read === comments ? tried : `${tried} ${number(read)} of them have their text kept.`;
  const kept = `${tried} Only ${number(read)} of them have their text kept, and ${number(unread)} were allowed and cannot be read.`;
  if (!sampled) return `${kept} The audit sample has none like those, so nothing says what would have happened to them.`;
  return `${kept} The estimates for those rest on ${counted(sampled, "allowed comment")} of the audit sample. A rule that catches none there may still catch up to ${whole(unnoticed)}.`;
}

export function previewParts(preview) {
  const { changes, effects, untried, comments } = preview;
  return [
    element("h2", {}, "What changes"),
    changeList(changes),
    element("h2", {}, "What it would have done"),
    comments > 0 && !effects.length && element("p", {}, "No stored comment would get another action."),
    ...effects.map((each) => effect(each, preview)),
    ...untried.map((rule) => element("p", { className: "problem" }, `“${rule}” could not be tried: no stored comment has its author's trust or account age, which your site must send.`)),
    hint(basis(preview)),
    hint("Rules act on comments that come after you save. No earlier comment changes."),
  ].filter(Boolean);
}
