// How the live model does.
import { element, hint, moment, number, part, percent } from "./common.js";
import { duration } from "./card.js";
import { api, report } from "./session.js";

const REFRESH_SECONDS = 30;
const COLOURS = { allow: "--blue", review: "--amber", remove: "--red", live: "--blue", reference: "--faint" };
let timer;

const lastDays = (days) => `the last ${days === 1 ? "day" : `${number(days)} days`}`;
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

const range = ({ low, high }, format) => `${format(low)} to ${format(high)}`;

function quality(title, audit, expected) {
  function estimate(name, found, meaning, ...more) {
    if (!found) return tile(name, "Not known", meaning);
    if (found.value === null) return tile(name, range(found, percent), meaning, "Too much is undecided for one figure");
    return tile(name, percent(found.value), meaning, `Range: ${range(found, percent)}`, ...more);
  }
  return card(
    title,
    tiles(
      estimate("Precision", audit.precision, "of flagged comments are harmful", expected && `Validation data with as much harm: ${range(expected, percent)}`),
      estimate("Recall", audit.recall, "of harmful comments are flagged"),
      estimate("Caught", audit.caught, "of harmful comments are removed or reviewed"),
      estimate("Right removals", audit.removal_precision, "of the model's removals are harmful"),
    ),
    hint(
      `Moderators have decided ${number(audit.decided)} of the ${number(audit.sampled)} comments in the audit sample, which is drawn at ` +
        "random from all traffic. Each range is a 95% interval. A figure is known once allowed, held and removed comments of the sample all have decisions.",
    ),
    audit.behind_since !== null &&
      hint(`Moderators get the sample oldest first, and have got to ${moment(1000 * audit.behind_since)}. The figures may not reflect later comments yet.`),
  );
}

function traffic(days, period) {
  const total = (kind) => days.reduce((sum, day) => sum + day[kind], 0);
  const all = total("allow") + total("review") + total("remove");
  if (!all) return card("Traffic", hint(`The queue has stored no comment in ${lastDays(period)}.`));
  const known = Object.fromEntries(days.map(({ day, ...counts }) => [day, counts]));
  const back = Math.ceil(period);
  const dates = Array.from({ length: back + 1 }, (_, k) => new Date(Date.now() - (back - k) * 864e5).toISOString().slice(0, 10));
  const columns = dates.map((day) => [`${day}: ${Object.entries(known[day] ?? {}).map(([kind, n]) => `${number(n)} ${kind}`).join(", ") || "none"}`, known[day] ?? {}]);
  const keys = Object.fromEntries(["allow", "review", "remove"].map((kind) => [kind, `${kind} ${number(total(kind))} (${percent(total(kind) / all)})`]));
  const top = Math.max(...days.map((day) => day.allow + day.review + day.remove));
  return card("Traffic by the model's action", ...chart("stacked", columns, top, [dates[0], `up to ${number(top)} a day`, "today"], keys));
}

function scores({ comments, live, reference, reference_is: basis, reference_harm: harm, stability_index: index, drifted }) {
  if (!comments) return card("Scores", hint("The queue has stored no recent score of this version."));
  const columns = live.map((share, k) => [
    `Scores from ${k / 10}: ${percent(share)} live${reference ? `, ${percent(reference[k])} on ${basis}` : ""}`,
    { live: share, ...(reference && { reference: reference[k] }) },
  ]);
  const keys = { live: `the latest ${number(comments)} comments`, ...(reference && { reference: harm === null ? basis : `${basis}, mixed to ${percent(harm)} harm` }) };
  const verdict = drifted ? "Live traffic has drifted" : index > 0.2 ? "There is too little data to tell drift from chance" : "Live traffic has not drifted";
  return card(
    "Scores",
    ...chart("", columns, Math.max(...live, ...(reference ?? [])), ["0, harmless", "0.5", "1, harmful"], keys),
    hint(index === null ? "This model has no validation scores, so it is compared with its earlier traffic once it has some." : `${verdict}. The stability index is ${index.toFixed(2)}, where 0 is no difference and over 0.2 is a notable one.`),
  );
}

function shadow({ shadow: name, shadow_pairs: pairs, comparison }) {
  const sum = (some) => some.reduce((count, pair) => count + pair.comments, 0);
  const differing = pairs.filter((pair) => pair.live !== pair.shadow);
  const whole = (value) => number(Math.round(value));
  function harmful(found) {
    if (found.value === null) return range(found, whole);
    return [whole(found.value), found.high - found.low >= 1 && element("div", { className: "hint" }, range(found, whole))];
  }
  const cells = (tag, values) => element("tr", {}, values.map((value, k) => element(k ? tag : "th", {}, value)));
  const row = (pair) => [`${pair.live} → ${pair.shadow}`, number(pair.comments), percent((pair.removed + pair.allowed) / pair.comments), harmful(pair.harmful)];
  const title = `The shadow model, ${name}`;
  if (!differing.length) return card(title, element("p", {}, comparison.verdict), hint(`The queue has its scores of ${number(sum(pairs))} comments.`));
  return card(
    title,
    element("p", {}, comparison.verdict),
    element(
      "table",
      {},
      element("thead", {}, cells("th", ["Live → shadow", "Comments", "Decided", "Harmful"])),
      element("tbody", {}, differing.map((pair) => cells("td", row(pair)))),
    ),
    hint(
      `It would act differently on ${number(sum(differing))} of ${number(sum(pairs))} comments. The harmful ones are estimated for the whole row, with a 95% interval. `,
      element("a", { href: "#search/shadow" }, "See those whose text is kept"),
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
  const dated = (state) => (alert) => `${state} The alert of ${moment(alert.time)} said: “${alert.message}”`;
  const warnings = each.alerts.filter((alert) => alert.holds).map(dated("This still holds."));
  const past = each.alerts.filter((alert) => !alert.holds).map(dated("Today's figures no longer show this."));
  if (each.problem) warnings.unshift(`Comments are being scored but not stored, so these figures leave them out. ${each.problem}`);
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
        tile("Disagreements", link("disputed", number(decisions.disputed)), `in ${number(decisions.decided)} decisions on comments of ${lastDays(each.days)}`),
      ),
    ),
    quality("How this version does", audit, each.validation_precision),
    everAudited.sampled > audit.sampled && quality(`All versions of ${lastDays(each.days)}`, everAudited),
    each.budget && budget(each.budget),
    traffic(each.traffic, each.days),
    scores(each.scores),
    each.shadow && shadow(each),
    past.length > 0 && card("Past alerts", ...past.map((words) => hint(words))),
  ].filter(Boolean);
}

/** Draw the figures, and again from time to time. If that fails, they stay, with their time and the error. */
async function refresh(isLatest) {
  if (!isLatest()) return;
  try {
    const { dashboards } = await api("review/dashboard");
    if (!isLatest()) return;
    const links = () => [...part("dashboard").querySelectorAll("a")];
    const focused = links().indexOf(document.activeElement);
    part("dashboard").replaceChildren(hint(`Counted on ${moment(Date.now())}.`), ...dashboards.flatMap(board));
    links()[focused]?.focus({ preventScroll: true });
    report(null);
  } catch (error) {
    if (!isLatest()) return;
    if (!part("dashboard").querySelector(".card")) part("dashboard").replaceChildren();
    report(error, () => refresh(isLatest));
  }
  clearTimeout(timer);
  timer = setTimeout(() => refresh(isLatest), 1000 * REFRESH_SECONDS);
}

export async function showDashboard(isLatest) {
  part("dashboard").replaceChildren(hint("Counting…"));
  await refresh(isLatest);
}
