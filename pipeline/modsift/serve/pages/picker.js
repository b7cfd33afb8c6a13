// Picking the rule that a removal names, on a card or for a selection.
import { element, hint } from "./common.js";
import { api } from "./session.js";

const KEYED = 9;
const NONE = { rules: [], renames: {} };
let communities = new Map();

/** Each card comes with the rules of that moment, so they never move under a moderator's fingers. */
export async function loadChoices() {
  communities = new Map(Object.entries((await api("review/rules/choices")).communities));
}

const choicesOf = (item) => communities.get(item.community) ?? NONE;
const has = (rules, name) => rules.some(([each]) => each === name);

function namedBy(item) {
  const { renames } = choicesOf(item);
  const name = item.outcome === "remove" ? item.decided_rule : item.action === "allow" ? null : item.rule;
  return Object.hasOwn(renames, name ?? "") ? renames[name] : name;
}

/** Return the `rules` that suit all the items, each a name and a text, and the `rule` that all of them name. */
export function rulesFor(items, hasUnseen = false) {
  const rules = choicesOf(items[0]).rules.filter(([name]) => items.every((item) => has(choicesOf(item).rules, name)));
  const [rule, ...others] = new Set(items.map(namedBy));
  if (!rule || others.length || hasUnseen) return { rules, rule: null };
  // A policy names rules of its own.
  return { rules: has(rules, rule) ? rules : [...rules, [rule, ""]], rule };
}

export const pickedRule = (box) => box.querySelector(":checked")?.value || null;

export function showPicker(box, rules, chosen) {
  box.hidden = !rules.length;
  const choice = ([value, text], key, name = value) =>
    element("label", { title: text }, element("input", { type: "radio", name: "rule", value, checked: value === (chosen ?? "") }), " ", element("bdi", {}, name), " ", key <= KEYED && element("kbd", {}, key));
  const choices = rules.map((rule, k) => choice(rule, k + 1));
  const [list, told] = [element("div", {}, choices, choice(["", ""], 0, "No rule")), hint()];
  const finder = element("input", { type: "text", placeholder: `Find among ${rules.length} rules`, ariaLabel: "Find a rule", autocomplete: "off", hidden: rules.length <= KEYED });

  function narrow() {
    const words = finder.value.toLowerCase().split(/\s+/);
    const within = (text) => words.every((word) => text.toLowerCase().includes(word));
    list.className = "finding";
    const isNamed = rules.some(([name]) => within(name));
    choices.forEach((each, k) => (each.hidden = !within(isNamed ? rules[k][0] : rules[k].join(" "))));
  }

  function settle() {
    finder.value = list.className = "";
    choices.forEach((each, k) => (each.hidden = k >= KEYED && !each.firstChild.checked));
    told.textContent = list.querySelector(":checked")?.parentNode.title ?? "";
  }

  finder.onfocus = finder.oninput = narrow;
  finder.onkeydown = (event) => {
    if (event.key === "Escape") settle();
    if (event.key !== "Enter") return;
    event.preventDefault(); // or it would answer the dialog
    const first = choices.find((each) => !each.hidden)?.firstChild;
    if (!first || !finder.value.trim()) return;
    first.click();
    settle();
    first.focus();
  };
  list.onchange = settle;
  box.replaceChildren(box.firstElementChild, ...(rules.length ? [list, finder, told] : []));
  settle();
}

/** Return whether the key was one of the picker's. */
export function pickByKey(box, key) {
  if (!box?.checkVisibility() || !/^[\df]$/.test(key)) return false;
  const radios = [...box.querySelectorAll("[type=radio]")];
  if (key === "f") box.querySelector("[type=text]").focus();
  else (key === "0" ? radios.at(-1) : radios.slice(0, -1)[key - 1])?.click();
  return true;
}
