// One comment, with its context, its history and what the model made of it.
import { REASONS, counted, element, hint, legend, marked, number, part, reasonInWords, scoreRows, showStrongest, thresholdsInWords } from "./common.js";
import { pickedRule, rulesFor, showPicker } from "./picker.js";

const PAST = { allow: "allowed", remove: "removed" };
const OPINIONS = { allow: "would allow it", review: "asks for a moderator", remove: "would remove it", label: "is unsure of it" };
const DEEDS = { undo: "undid their decision", skip: "skipped it", note: "noted", appeal: "passed on an appeal", edit: "changed the comment to this text", erasure: "erased its text", report: "passed on a report", precedent: "changed the decision that this comment followed", dismissed: "marked the failed delivery as dealt with" };
const DELIVERIES = { delayed: "Not delivered, and tried again", failed: "Did not take effect", delivered: "Delivered" };
const KINDS = { review: "Held for review", remove: "Removed by the model", label: "A dataset's row" };
const CAUSES = { rule: "by a rule", precedent: "as a copy", wave: "in a wave" };
// The built-in model's. They say what it noticed, and are no reasons of the community's.
const ATTRIBUTES = ["toxicity", "severe_toxicity", "profanity", "threat", "insult", "identity_attack"];
const MAX_EXAMPLES = 3;
const MAX_REPORTS = 5;

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? units.at(-1);
  return Math.floor(Math.max(seconds, 0) / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

export const ago = (time) => element("time", { dateTime: time, title: new Date(time).toLocaleString() }, `${duration((Date.now() - new Date(time)) / 1000)} ago`);
const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);
export const harmful = ({ model }) => model.space.labels.filter((label) => label !== model.harmless);
export const exclusive = ({ model }) => model.space.task !== "multilabel";
export const decidable = (item) => !item.edited && !item.erased;
const isCommunitys = ({ reason }) => Object.hasOwn(CAUSES, reason);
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

function kindOf(item) {
  if (!isCommunitys(item)) return KINDS[item.action];
  return `${{ allow: "Allowed", review: "Held", remove: "Removed" }[item.action]} ${CAUSES[item.reason]}`;
}

export function badges(item, isBlind = false) {
  const kind = (!isBlind || isCommunitys(item)) && !item.wave && kindOf(item);
  return [
    openAppeals(item).length > 0 && badge("appeal", "Appeal"),
    kind && badge(item.action, kind),
    item.wave && badge("review", `Wave of ${number(item.wave.size)}`),
    item.reports > 0 && badge("appeal", `Reported by ${number(item.reports)}`),
    item.audit && badge("audit", "Random audit"),
    item.outcome && badge(item.outcome, `${PAST[item.outcome]} by ${item.decided_by}${item.decided_along ? ", with its wave" : ""}`),
    item.decided_rule && element("bdi", {}, `for “${item.decided_rule}”`),
    item.disputed && badge("review", "Moderators disagree"),
    item.edited && badge("edited", "Edited since"),
    item.community && element("span", {}, item.community),
    item.author && element("bdi", {}, `by ${item.author}`),
    ago(item.time),
    /^https?:\/\//.test(item.url) && element("a", { href: item.url, target: "_blank", rel: "noreferrer" }, "See it on the site"),
  ].filter(Boolean);
}

function likelyLabels(item, isBlind) {
  const labels = harmful(item);
  const likeliest = labels.reduce((best, label) => (item.scores[label] > item.scores[best] ? label : best));
  const given = (item.labels ?? item.prediction.split("|")).filter((label) => labels.includes(label));
  return given.length && !isBlind ? given : [likeliest];
}

function labelChoices(item, chosen) {
  const type = exclusive(item) ? "radio" : "checkbox";
  return harmful(item).map((value, k) =>
    element(
      "label",
      {},
      element("input", { type, name: "label", value, checked: chosen.includes(value) }),
      ` ${value} `,
      k < 9 && element("kbd", {}, k + 1),
    ),
  );
}

export function showHistory(item) {
  const lines = item.history.map(({ by, kind, action, labels, rule, note, time }) => {
    const named = action === "remove" && labels && harmful(item).length > 1 ? ` as ${labels.join(", ")}` : "";
    const as = rule ? ` for “${rule}”` : named;
    const did = kind === "suggestion" ? `suggested to ${action} it${as}` : kind === "report" ? DEEDS.report + as : DEEDS[kind];
    const said = note && element("bdi", { className: kind === "appeal" || kind === "report" ? "text" : "" }, ": ", marked(note));
    if (Object.hasOwn(DELIVERIES, kind)) return element("li", { className: kind }, element("b", {}, DELIVERIES[kind]), ` ${by}, `, ago(time), said);
    return element("li", {}, element("b", {}, by), ` ${did ?? `${PAST[action]} it${as}`}, `, ago(time), said);
  });
  part("history").replaceChildren(...lines);
}

/** Return the rule and the labels that a removal would name. */
export function chosenGrounds() {
  const labels = [...part("labels").querySelectorAll(":checked")].map((each) => each.value);
  return { rule: pickedRule(part("rule")), labels: labels.length ? labels : null };
}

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

const quotation = (text) => element("bdi", { className: "text" }, marked(text, [], 500));

function waveInWords({ wave: { size, authors, examples } }) {
  const from = authors ? ` from ${counted(authors, "author")}` : "";
  return [
    element("p", {}, `It is one of ${counted(size, "near-identical comment")}${from}. Your decision covers them all.`),
    examples.length > 0 && element("ul", { className: "hint" }, examples.slice(0, MAX_EXAMPLES).map((text) => element("li", {}, quotation(text)))),
  ];
}

function reportsInWords({ reports, history }) {
  const open = history.filter((event) => event.kind === "report").slice(-reports);
  const said = open.filter(({ note, rule }) => note || rule);
  const reason = ({ note, rule }) => element("li", {}, rule && element("bdi", {}, `“${rule}”${note ? ": " : ""}`), note && quotation(note));
  return [
    element("p", {}, `${counted(reports, "user has", "users have")} reported it.`),
    said.length > 0 && element("ul", { className: "hint" }, said.slice(0, MAX_REPORTS).map(reason)),
    said.length > MAX_REPORTS && hint(`The history below has ${counted(said.length - MAX_REPORTS, "more reason")}.`),
  ];
}

/** Say why the comment is here, where that is more than its score. */
function why(item, isBlind) {
  const { precedent, reason } = item;
  const source = precedent && element("a", { href: `#item/${precedent.decision_id}` }, "See that one");
  const isUndone = precedent && precedent.outcome !== (item.action === "allow" ? "allow" : "remove");
  const isSaid = reason === "rule" || reason === "precedent" || (reason === "wave" && !item.wave);
  const sample = "It was drawn at random, to measure the model. So that it does not sway you, the model's opinion is hidden.";
  return [
    isSaid && element("p", {}, reasonInWords(item), isUndone && " That decision has been changed since.", source && " ", source),
    item.wave && waveInWords(item),
    item.reports > 0 && reportsInWords(item),
    isBlind && hint(sample),
  ].flat().filter(Boolean);
}

function recordInWords({ removed, allowed, waiting, rules }) {
  const broken = Object.entries(rules).map(([rule, count]) => `${number(count)} for “${rule}”`);
  const counts = [
    removed && `${number(removed)} removed${broken.length ? ` (${broken.join(", ")})` : ""}`,
    allowed && `${number(allowed)} allowed by a moderator`,
    waiting && `${number(waiting)} waiting`,
  ].filter(Boolean);
  return counts.length ? `The author's other comments: ${counts.join(", ")}.` : "The author has no other comment on record.";
}

/** A community's rules take the place of the model's labels. */
function showGrounds(item, isBlind) {
  // Only a comment that the model holds has its rule named, so that would give its opinion away.
  const { rules, rule } = rulesFor([isBlind && !isCommunitys(item) ? { ...item, rule: null } : item]);
  showPicker(part("rule"), rules, rule);
  const hasLabels = !rules.length && harmful(item).length > 1;
  const isOptional = hasLabels && !item.labels?.length && harmful(item).every((label) => ATTRIBUTES.includes(label));
  part("name-labels").hidden = !isOptional;
  part("labels").hidden = !hasLabels || isOptional;
  part("labels").lastChild.replaceChildren(...(hasLabels ? labelChoices(item, isOptional ? [] : likelyLabels(item, isBlind)) : []));
}

/** Show all that depends on what the model made of the comment. */
function showOpinion(item, isBlind) {
  const { explanation, shadow, model } = item;
  const words = isBlind || isCommunitys(item) || item.reason === "unreadable" ? [] : (explanation?.words ?? []);
  part("badges").replaceChildren(...badges(item, isBlind));
  part("why").replaceChildren(...why(item, isBlind));
  part("text").replaceChildren(...marked(textOf(item), words));
  const later = words.length && explanation.model !== model.name && `They were found by ${explanation.model}.`;
  part("legend").textContent = [!isBlind && REASONS[item.reason], words.length && legend(explanation.label), later].filter(Boolean).join(" ");
  part("model").hidden = isBlind;
  part("unblind").hidden = !isBlind;
  const action = isCommunitys(item) || item.reason === "report" ? item.model_action : item.action;
  part("opinion").textContent = `The model, ${model.name}, ${OPINIONS[action] ?? "scored it"}`;
  part("scores").replaceChildren(...scoreRows(Object.fromEntries(harmful(item).map((label) => [label, item.scores[label]]))));
  const other = shadow ? ` The shadow model, ${shadow.model}, scores it ${shadow.harm.toFixed(2)} and ${OPINIONS[shadow.action]}.` : "";
  part("thresholds").textContent = thresholdsInWords(model, item.review_from) + other;
}

export function showItem(item) {
  part("item").hidden = !item;
  if (!item) return;
  // The audit sample measures the model, so a moderator judges it without the model's help.
  const isBlind = item.audit && item.waiting && !item.outcome && !openAppeals(item).length;
  part("item").classList.remove("shown", "whole");
  part("appeal").replaceChildren(...appealReasons(item));
  part("context").hidden = !item.parent;
  part("parent").replaceChildren(...marked(item.parent ?? ""));
  part("author").textContent = item.author_record ? recordInWords(item.author_record) : "";
  showOpinion(item, isBlind);
  showGrounds(item, isBlind);
  showHistory(item);
  part("unblind").onclick = () => {
    showOpinion(item, false);
    if (!part("labels").checkVisibility() && !pickedRule(part("rule"))) showGrounds(item, false);
  };
  const facts = Object.entries({ ...item.features, "Site's id": item.id, Decision: item.decision_id });
  part("ids").replaceChildren(...marked(facts.filter(([, value]) => value).map((pair) => pair.join(": ")).join(" · ")));
  offerWhole();
  showStrongest(part("text"));
  scrollTo(0, 0);
}

part("name-labels").onclick = () => {
  part("name-labels").hidden = true;
  part("labels").hidden = false;
};
addEventListener("resize", offerWhole);
part("whole").onclick = () => {
  part("item").classList.add("whole");
  offerWhole();
};
