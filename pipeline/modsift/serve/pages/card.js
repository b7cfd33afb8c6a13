// One comment, with its context, its history and what the model made of it.
import { REASONS, element, legend, marked, part, scoreRows, showStrongest, thresholdsInWords } from "./common.js";

const PAST = { allow: "allowed", remove: "removed" };
const OPINIONS = { allow: "would allow it", review: "asks for a moderator", remove: "would remove it", label: "is unsure of it" };
const KINDS = { review: "Held for review", remove: "Removed by the model", label: "A dataset's row" };

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? units.at(-1);
  return Math.floor(Math.max(seconds, 0) / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

const ago = (time) => element("time", { dateTime: time, title: new Date(time).toLocaleString() }, `${duration((Date.now() - new Date(time)) / 1000)} ago`);
const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);
const openAppeal = (item) => item.waiting && item.history.findLast((event) => event.kind === "appeal");
const harmful = ({ model }) => model.space.labels.filter((label) => label !== model.harmless);

export function badges(item) {
  return [
    openAppeal(item) && badge("appeal", "Appeal"),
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
  const type = item.model.space.task === "multilabel" ? "checkbox" : "radio";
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
    const did = { undo: "undid their decision", skip: "skipped it", note: "noted", appeal: "passed on an appeal" }[kind];
    const said = note && element("bdi", { className: kind === "appeal" ? "text" : "" }, `: ${note}`);
    return element("li", {}, element("b", {}, by), ` ${did ?? `${PAST[action]} it${as}`}, `, ago(time), said);
  });
  part("history").replaceChildren(...lines);
}

export const chosenLabels = () => [...part("labels").querySelectorAll(":checked")].map((each) => each.value);

export function showItem(item) {
  part("item").hidden = !item;
  part("note").reset();
  if (!item) return;
  const { explanation, shadow, model } = item;
  const words = item.reason === "unreadable" ? [] : (explanation?.words ?? []);
  const appeal = openAppeal(item)?.note;
  part("item").classList.remove("shown");
  part("badges").replaceChildren(...badges(item));
  part("appeal").textContent = appeal ? `The appeal says: ${appeal}` : "";
  part("context").hidden = !item.parent;
  part("parent").textContent = item.parent;
  part("text").replaceChildren(...marked(item.text ?? "(The text was not kept, or was erased.)", words));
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
  part("ids").textContent = facts.filter(([, value]) => value).map((pair) => pair.join(": ")).join(" · ");
  showStrongest(part("text"));
  scrollTo(0, 0);
}
