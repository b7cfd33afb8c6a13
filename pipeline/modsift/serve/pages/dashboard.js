// How the live model does.
import { element, part, percent } from "./common.js";
import { duration } from "./card.js";
import { api } from "./session.js";

const COLOURS = { allow: "--blue", review: "--amber", remove: "--red", live: "--blue", reference: "--faint" };
const number = (value) => value.toLocaleString("en");
const hint = (...words) => element("p", { className: "hint" }, ...words);
const card = (title, ...content) => element("section", { className: "card" }, element("h2", {}, title), ...content);
const tiles = (...each) => element("div", { className: "tiles" }, each);
const tile = (name, value, ...notes) =>
  element("div", {}, name, element("b", {}, value), notes.filter(Boolean).map((note) => element("span", { className: "hint" }, note)));

function coloured(tag, properties, kind, share, ...children) {
  const node = element(tag, properties, ...children);
  node.style.setProperty("--colour", `var(${COLOURS[kind]})`);
  node.style.setProperty("--share", share);
  return node;
}

/** Each column is a title, and the height of each kind of bar. */
function chart(className, columns, top, ends, keys) {
  const bars = columns.map(([title, values]) =>
    element("div", { title, role: "img", ariaLabel: title }, Object.entries(values).map(([kind, value]) => coloured("i", {}, kind, value / top))),
  );
  return [
    hint(Object.entries(keys).map(([kind, words]) => coloured("span", { className: "key" }, kind, 0, words))),
    element("div", { className: `chart ${className}` }, bars),
    element("div", { className: "axis hint" }, ends.map((end) => element("span", {}, end))),
  ];
}

function quality(title, audit, expected) {
  const estimate = (name, found, meaning, ...more) =>
    tile(name, found ? percent(found.value) : "Not known", meaning, found && `Range: ${percent(found.low)} to ${percent(found.high)}`, ...more);
  return card(
    title,
    tiles(
      estimate("Precision", audit.precision, "of flagged comments are harmful", expected && `On validation data: ${percent(expected)}`),
      estimate("Recall", audit.recall, "of harmful comments are flagged"),
      estimate("Caught", audit.caught, "of harmful comments are removed or reviewed"),
      estimate("Right removals", audit.removal_precision, "of the model's removals are harmful"),
    ),
    hint(
      `Moderators have decided ${number(audit.decided)} of the ${number(audit.sampled)} comments in the audit sample, which is drawn at ` +
        "random from all traffic. Each range is a 95% interval. A figure is known once allowed, held and removed comments of the sample all have decisions.",
    ),
  );
}

function traffic(days) {
  const total = (kind) => days.reduce((sum, day) => sum + day[kind], 0);
  const all = total("allow") + total("review") + total("remove");
  if (!all) return card("Traffic", hint("No comment has been scored in the last 30 days."));
  const known = Object.fromEntries(days.map(({ day, ...counts }) => [day, counts]));
  const dates = Array.from({ length: 31 }, (_, k) => new Date(Date.now() - (30 - k) * 864e5).toISOString().slice(0, 10));
  const columns = dates.map((day) => [`${day}: ${Object.entries(known[day] ?? {}).map(([kind, n]) => `${number(n)} ${kind}`).join(", ") || "none"}`, known[day] ?? {}]);
  const keys = Object.fromEntries(["allow", "review", "remove"].map((kind) => [kind, `${kind} ${number(total(kind))} (${percent(total(kind) / all)})`]));
  const top = Math.max(...days.map((day) => day.allow + day.review + day.remove));
  return card("Traffic by the model's action", ...chart("stacked", columns, top, [dates[0], `up to ${number(top)} a day`, "today"], keys));
}

function scores({ comments, live, reference, reference_is: basis, stability_index: index, drifted }) {
  if (!comments) return card("Scores", hint("This version has scored no comment yet."));
  const columns = live.map((share, k) => [
    `Scores from ${k / 10}: ${percent(share)} live${reference ? `, ${percent(reference[k])} on ${basis}` : ""}`,
    { live: share, ...(reference && { reference: reference[k] }) },
  ]);
  const keys = { live: `the latest ${number(comments)} comments`, ...(reference && { reference: basis }) };
  const verdict = drifted ? "Live traffic has drifted" : index > 0.2 ? "There are too few comments to tell drift from chance" : "Live traffic has not drifted";
  return card(
    "Scores",
    ...chart("", columns, Math.max(...live, ...(reference ?? [])), ["0, harmless", "0.5", "1, harmful"], keys),
    hint(index === null ? "This model has no validation scores, so it is compared with its earlier traffic once it has some." : `${verdict}. The stability index is ${index.toFixed(2)}, where 0 is no difference and over 0.2 is a notable one.`),
  );
}

function shadow({ shadow: name, shadow_pairs: pairs }) {
  const sum = (some) => some.reduce((count, pair) => count + pair.comments, 0);
  const differing = pairs.filter((pair) => pair.live !== pair.shadow);
  const cells = (tag, values) => element("tr", {}, values.map((value, k) => element(k ? tag : "th", {}, value)));
  return card(
    `The shadow model, ${name}`,
    element("p", {}, `It would act differently on ${number(sum(differing))} of ${number(sum(pairs))} comments. `, element("a", { href: "#search/shadow" }, "See those whose text is kept")),
    differing.length > 0 &&
      element(
        "table",
        {},
        element("thead", {}, cells("th", ["Live → shadow", "Comments", "People removed", "People allowed"])),
        element("tbody", {}, differing.map((pair) => cells("td", [`${pair.live} → ${pair.shadow}`, number(pair.comments), pair.removed, pair.allowed]))),
      ),
  );
}

function budget({ budget: share, to_people, removed, reviewed, missed, basis }) {
  const of = "of harmful comments";
  return card(
    `The review budget of ${percent(share)}`,
    tiles(tile("To people", percent(to_people), "of all comments"), tile("Removed", percent(removed), of), tile("Reviewed", percent(reviewed), of), tile("Missed", percent(missed), of)),
    hint(`These are estimates from ${basis}.`),
  );
}

function board(each) {
  const { backlog, decisions, undelivered, audit, audit_of_all_versions: everAudited } = each;
  const warnings = each.alerts.map((alert) => alert.message);
  if (undelivered.problem) warnings.push(`${number(undelivered.messages)} webhooks are not delivered yet, and are being retried. ${undelivered.problem}`);
  const link = (kind, value) => element("a", { href: `#search/${kind}` }, value);
  return [
    ...warnings.map((warning) => element("p", { className: "card alert" }, warning)),
    card(
      [each.community, each.model].filter(Boolean).join(": "),
      tiles(
        tile("Waiting", number(backlog.waiting), `appeals ${number(backlog.appeals)}, audit ${number(backlog.audit)}`),
        tile("Longest wait", backlog.waiting ? duration(backlog.oldest_seconds) : "None"),
        tile("Overturned", link("overturned", number(decisions.overturned)), `of ${number(decisions.removals)} removals that people checked`),
        tile("Disagreements", link("disputed", number(decisions.disputed)), `in ${number(decisions.decided)} decisions of the last 30 days`),
      ),
    ),
    quality("How this version does", audit, each.validation_precision),
    everAudited.sampled > audit.sampled && quality("All versions of the last 30 days", everAudited),
    each.budget && budget(each.budget),
    traffic(each.traffic),
    scores(each.scores),
    each.shadow && shadow(each),
  ].filter(Boolean);
}

export async function showDashboard(isLatest) {
  part("dashboard").replaceChildren(hint("Counting…"));
  const { dashboards } = await api("review/dashboard");
  if (isLatest()) part("dashboard").replaceChildren(...dashboards.flatMap(board));
}
