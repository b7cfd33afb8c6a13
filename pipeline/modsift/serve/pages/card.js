// One comment, with its context, its history and what the model made of it.
import { REASONS, element, legend, marked, part, scoreRows, showStrongest, thresholdsInWords } from "./common.js";

const PAST = { allow: "allowed", remove: "removed" };
const OPINIONS = { allow: "would allow it", review: "asks for a moderator", remove: "would remove it", label: "is unsure of it" };
const DEEDS = { undo: "undid their decision", skip: "skipped it", note: "noted", appeal: "passed on an appeal", edit: "changed the comment to this text", erasure: "erased its text" };
const KINDS = { review: "Held for review", remove: "Removed by the model", label: "A dataset's row" };

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? units.at(-1);
  return Math.floor(Math.max(seconds, 0) / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

const ago = (time) => element("time", { dateTime: time, title: new Date(time).toLocaleString() }, `${duration((Date.now() - new Date(time)) / 1000)} ago`);
const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);
export const harmful = ({ model }) => model.space.labels.filter((label) => label !== model.harmless);
export const exclusive = ({ model }) => model.space.task !== "multilabel";
export const decidable = (item) => !item.edited && !item.erased;
export const textOf = (item) => item.text ?? (item.erased ? "(The text was erased.)" : "(The text was not kept.)");

/** Return the appeals that no decision answers. */
function openAppeals({ waiting, history }) {
  const decisions = [];
  for (const event of history) {
    if (event.kind === "decision") decisions.push(event);
    if (event.kind === "undo") decisions.pop();
  }
  const answered = decisions.at(-1)?.seq ?? -1;
  return history.filter((event) => waiting && event.kind === "appeal" && event.seq > answered);
}

export function badges(item) {
  return [
    openAppeals(item).length > 0 && badge("appeal", "Appeal"),
    KINDS[item.action] && badge(item.action, KINDS[item.action]),
    item.audit && badge("audit", "Random audit"),
    item.outcome && badge(item.outcome, `${PAST[item.outcome]} by ${item.decided_by}`),
    item.disputed && badge("review", "Moderators disagree"),
    item.edited && badge("edited", "Edited since"),
    item.community && element("span", {}, item.community),
    item.author && element("bdi", {}, `by ${item.author}`),
    ago(item.time),
    /^https?:\/\//.test(item.url) && element("a", { href: item.url, target: "_blank", rel: "noreferrer" }, "See it on the site"),
  ].filter(Boolean);
}

function labelChoices(item) {
  const labels = harmful(item);
  const likeliest = labels.reduce((best, label) => (item.scores[label] > item.scores[best] ? label : best));
  const given = (item.labels ?? item.prediction.split("|")).filter((label) => labels.includes(label));
  const type = exclusive(item) ? "radio" : "checkbox";
  return labels.map((value, k) =>
    element(
      "label",
      {},
      element("input", { type, name: "label", value, checked: (given.length ? given : [likeliest]).includes(value) }),
      ` ${value} `,
      k < 9 && element("kbd", {}, k + 1),
    ),
  );
}

export function showHistory(item) {
  const lines = item.history.map(({ by, kind, action, labels, note, time }) => {
    const as = action === "remove" && labels && harmful(item).length > 1 ? ` as ${labels.join(", ")}` : "";
    const did = kind === "suggestion" ? `suggested to ${action} it${as}` : DEEDS[kind];
    const said = note && element("bdi", { className: kind === "appeal" ? "text" : "" }, ": ", marked(note));
    return element("li", {}, element("b", {}, by), ` ${did ?? `${PAST[action]} it${as}`}, `, ago(time), said);
  });
  part("history").replaceChildren(...lines);
}

export const chosenLabels = () => [...part("labels").querySelectorAll(":checked")].map((each) => each.value);

function appealReasons(item) {
  const reasons = openAppeals(item).map((event) => event.note);
  return reasons.filter(Boolean).map((reason, k) => {
    const said = element("bdi", { className: "text" }, marked(reason));
    return element("p", {}, k ? "A later appeal says: " : "The appeal says: ", said);
  });
}

/** A phone draws no scroll bar, so a button says that a box holds more than it shows. */
function offerWhole() {
  part("whole").hidden = [part("text"), part("parent")].every((box) => box.scrollHeight <= box.clientHeight + 1);
}

export function showItem(item) {
  part("item").hidden = !item;
  if (!item) return;
  const { explanation, shadow, model } = item;
  const words = item.reason === "unreadable" ? [] : (explanation?.words ?? []);
  part("item").classList.remove("shown", "whole");
  part("badges").replaceChildren(...badges(item));
  part("appeal").replaceChildren(...appealReasons(item));
  part("context").hidden = !item.parent;
  part("parent").replaceChildren(...marked(item.parent ?? ""));
  part("text").replaceChildren(...marked(textOf(item), words));
  const later = words.length && explanation.model !== model.name && `They were found by ${explanation.model}.`;
  part("legend").textContent = [REASONS[item.reason], words.length && legend(explanation.label), later].filter(Boolean).join(" ");
  part("labels").hidden = harmful(item).length < 2;
  part("labels").lastChild.replaceChildren(...labelChoices(item));
  showHistory(item);
  part("opinion").textContent = `The model, ${model.name}, ${OPINIONS[item.action]}`;
  part("scores").replaceChildren(...scoreRows(Object.fromEntries(harmful(item).map((label) => [label, item.scores[label]]))));
  const other = shadow ? ` The shadow model, ${shadow.model}, scores it ${shadow.harm.toFixed(2)} and ${OPINIONS[shadow.action]}.` : "";
  part("thresholds").textContent = thresholdsInWords(model, item.review_from) + other;
  const facts = Object.entries({ ...item.features, "Site's id": item.id, Decision: item.decision_id });
  part("ids").replaceChildren(...marked(facts.filter(([, value]) => value).map((pair) => pair.join(": ")).join(" · ")));
  offerWhole();
  showStrongest(part("text"));
  scrollTo(0, 0);
}

addEventListener("resize", offerWhole);
part("whole").onclick = () => {
  part("item").classList.add("whole");
  offerWhole();
};
