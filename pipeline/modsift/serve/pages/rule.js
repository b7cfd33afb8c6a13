// One rule, as a moderator reads it and as an admin edits it.
import { counted, element, hint, marked } from "./common.js";

const ACTIONS = { review: "Hold it for a moderator", remove: "Remove it", allow: "Allow it" };
const BADGES = { review: "Holds", remove: "Removes", allow: "Allows" };
const FINDS = { email: "e-mail addresses", phone: "phone numbers" };
const LISTS = {
  words: ["Words and phrases", "One a line. They are also found respelled."],
  domains: ["Link domains", "One a line, as in shop.example. Subdomains count too."],
  patterns: ["Patterns", "One regular expression a line, in RE2's syntax."],
};
const BOUNDS = { trust_below: "Trust below", trust_at_least: "Trust at least", age_days_below: "Days old, below", age_days_at_least: "Days old, at least" };
const ANYONE = { names: [], ...Object.fromEntries(Object.keys(BOUNDS).map((key) => [key, null])) };

const isGiven = (value) => value !== null && value?.length !== 0;
const hasConditions = ({ author }) => Object.values(author ?? {}).some(isGiven);
const readsText = (rule) => [...Object.keys(LISTS), "finds"].some((key) => rule[key].length);

function summary(rule, place) {
  const isNarrowed = readsText(rule) || rule.policy || rule.labels.length;
  const acts = readsText(rule) || (hasConditions(rule) && !isNarrowed);
  const facts = [
    rule.words.length && counted(rule.words.length, "word"),
    rule.domains.length && counted(rule.domains.length, "domain"),
    rule.patterns.length && counted(rule.patterns.length, "pattern"),
    ...rule.finds.map((each) => FINDS[each]),
    hasConditions(rule) && (isNarrowed ? "from some authors" : "all that some authors write"),
    rule.labels.length && `the model's ${rule.labels.join(", ")}`,
    rule.policy && `the policy ${rule.policy}`,
  ].filter(Boolean);
  const badge = acts && element("span", { className: `badge ${rule.action}` }, BADGES[rule.action]);
  return [
    element("b", {}, `${place}. `, element("bdi", {}, rule.name || "A new rule")),
    element("span", { className: "badges" }, badge, facts.join(" · ") || "For moderators to pick"),
    element("span", { className: "told", dir: "auto" }, rule.text),
  ];
}

export const field = (title, control, help) => element("div", {}, element("label", { className: "field" }, title, control), help && hint(help));

function editor(rule) {
  const control = (tag, name, value, store, more) =>
    element(tag, { name, value: value ?? "", dir: "auto", autocomplete: "off", oninput: ({ target }) => store(target.value), ...more });
  // A browser checks the spelling of all 10,000 words at each key.
  const lines = (name, values, store, rows = 3) =>
    control("textarea", name, values.join("\n"), (text) => store(text.split("\n").map((line) => line.trim()).filter(Boolean)), {
      rows: Math.min(Math.max(values.length + 1, rows), 8),
      wrap: "off",
      spellcheck: false,
      autocapitalize: "off",
    });
  const set = (key) => (value) => (rule[key] = value);
  const ofAuthor = (key) => (value) => {
    rule.author = { ...ANYONE, ...rule.author, [key]: value };
    if (!hasConditions(rule)) rule.author = null;
  };
  const find = ([value, words]) => {
    const oninput = ({ target }) => (rule.finds = Object.keys(FINDS).filter((each) => (each === value ? target.checked : rule.finds.includes(each))));
    return element("label", {}, element("input", { type: "checkbox", name: "finds", checked: rule.finds.includes(value), oninput }), ` Find ${words}`);
  };
  // A number field would read a typing error as no condition at all.
  const bound = ([key, title]) => field(title, control("input", key, rule.author?.[key], (text) => ofAuthor(key)(text.trim() || null), { inputMode: "decimal" }));
  const options = Object.entries(ACTIONS).map(([value, words]) => element("option", { value, selected: value === rule.action }, words));
  const group = (title, open, ...content) => element("details", { open }, element("summary", {}, title), ...content);
  return [
    field("Name", control("input", "name", rule.name, set("name"))),
    field("What the author is told", control("textarea", "text", rule.text, set("text"), { rows: 2 })),
    element("div", { className: "columns" }, Object.entries(LISTS).map(([key, [title, help]]) => field(title, lines(key, rule[key], set(key)), help))),
    element("p", { className: "bar" }, Object.entries(FINDS).map(find)),
    field("When a comment matches any of these", element("select", { name: "action", oninput: ({ target }) => (rule.action = target.value) }, options)),
    group(
      "Only for some authors",
      hasConditions(rule),
      hint("All that you fill in must hold, and your site must send it. With nothing to match, and no label or policy, the rule catches all that these authors write."),
      field("Authors", lines("names", rule.author?.names ?? [], ofAuthor("names"), 2), "One a line, as your site sends them."),
      element("div", { className: "columns" }, Object.entries(BOUNDS).map(bound)),
    ),
    group(
      "The model's labels, or a policy",
      rule.labels.length > 0 || Boolean(rule.policy),
      field("Labels", lines("labels", rule.labels, set("labels"), 2), "One a line. A comment that the model holds for one of them names this rule."),
      field("Policy", control("input", "policy", rule.policy, (text) => (rule.policy = text.trim() || null)), "A model from the registry that was made from a rule's text, as in no-ads@live."),
    ),
  ];
}

function reader(rule) {
  const list = (title, values) => values.length > 0 && element("p", {}, `${title}: `, element("bdi", { className: "text list" }, marked(values.join(", "))));
  const bounds = Object.entries(BOUNDS).filter(([key]) => isGiven(rule.author?.[key] ?? null));
  const lines = [
    ...Object.entries(LISTS).map(([key, [title]]) => list(title, rule[key])),
    list("Authors", rule.author?.names ?? []),
    ...bounds.map(([key, title]) => element("p", {}, `${title}: ${rule.author[key]}`)),
  ].filter(Boolean);
  return lines.length ? lines : [hint("This rule has no lists.")];
}

/** With `buttons`, it can be edited. Its form is made when it is opened, since there may be 200. */
export function ruleCard(entry, place, problem, buttons) {
  const head = element("summary", {}, summary(entry.rule, place));
  const body = element("div", { oninput: () => head.replaceChildren(...summary(entry.rule, place)) });
  const warning = problem && element("p", { className: "problem" }, `Its policy is left out. ${problem}`);
  const card = element("details", { className: "card rule", open: Boolean(entry.isOpen || problem) }, head, warning, body);
  card.ontoggle = () => {
    entry.isOpen = card.open;
    if (card.open && !body.firstChild) body.append(...(buttons ? [...editor(entry.rule), buttons] : reader(entry.rule)));
  };
  card.ontoggle();
  return card;
}
