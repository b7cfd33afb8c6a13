// What both pages share. Comments and labels only ever enter a page as text nodes.
export const part = (id) => document.getElementById(id);
export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;

const WAIT_SECONDS = 15;
const UNFOLDED = 10_000; // characters for each click
const BLANKS = /([\s\p{Default_Ignorable_Code_Point}\u2800]{4,})/u;
const LONG_WORD = /([^ \n]{200})/u;

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** Return the server's answer, or throw an error that a person can act on. Its `status` is the reply's. */
export async function request(path, { key, body, ...options } = {}) {
  const fail = (message, status) => Object.assign(new Error(message), { status });
  if (/[^ -~]/.test(key ?? "")) throw fail("The key has a character that no key has. Paste it again.", 401);
  let response, text;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: key ? { Authorization: `Bearer ${key}` } : {},
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(1000 * WAIT_SECONDS),
      ...options,
    });
    text = await response.text();
  } catch (error) {
    throw fail(
      error.name === "TypeError"
        ? "The server cannot be reached. Check that it is running, and try again."
        : `The server did not answer within ${WAIT_SECONDS} seconds. Try again.`,
    );
  }
  if (response.status === 204) return null;
  let reply = null;
  try {
    reply = JSON.parse(text);
  } catch {
    // A proxy's own page is not JSON.
  }
  if (response.ok && reply) return reply;
  if (typeof reply?.error?.message === "string") throw fail(reply.error.message, response.status);
  throw fail(`Something in front of the server answered in its place (status ${response.status}). Try again later.`);
}

/** Return a function that starts a turn. A turn's test holds until the next starts, so a late reply can be dropped. */
export function turns() {
  let latest = 0;
  return () => {
    const own = ++latest;
    return () => own === latest;
  };
}

/** Return an amount with its noun, as in "1,200 comments". */
export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** Return the nodes of a text in which blanks push nothing out of sight, and no word is slow to wrap. */
function legible(text) {
  return text.split(BLANKS).flatMap((piece, k) => {
    const emptyLines = piece.split(/[\n\u2028\u2029]/).length - 2;
    if (k % 2 && emptyLines > 2) return element("span", { className: "gap" }, counted(emptyLines, "empty line"));
    if (k % 2 && piece.length > 80) return element("span", { className: "gap" }, counted(piece.length, "blank"));
    // The time that a browser takes to wrap one word grows with the square of its length.
    return piece.split(LONG_WORD).flatMap((each, n) => (n % 2 ? [each, element("wbr")] : each));
  });
}

/** Return the nodes of a user's text, with its words marked. Of a long one, `most` characters show, and buttons bring the rest. */
export function marked(text, words = [], most = 10_000) {
  const letters = [...text]; // the server counts code points
  const largest = Math.max(1, ...words.map((word) => Math.abs(word.effect)));
  const telling = words.filter((word) => Math.abs(word.effect) > largest / 10);
  const plain = (from, to) => legible(letters.slice(from, to).join(""));

  function stretch(from, to) {
    const nodes = [];
    let at = from;
    for (const word of telling.filter(({ start, end }) => end > from && start < to)) {
      const [start, end] = [Math.max(word.start, at), Math.min(word.end, to)];
      const mark = element("mark", { className: word.effect > 0 ? "for" : "against" }, plain(start, end));
      mark.dataset.effect = word.effect;
      mark.style.setProperty("--share", Math.min(Math.abs(word.effect) / 4, 1));
      nodes.push(...plain(at, start), mark);
      at = end;
    }
    return [...nodes, ...plain(at, to)];
  }

  function folded(from, to) {
    if (to - from < most / 4) return stretch(from, to);
    const next = Math.min(from + UNFOLDED, to);
    const onclick = (event) => event.target.replaceWith(...stretch(from, next), ...folded(next, to));
    return [element("button", { type: "button", className: "gap", onclick }, counted(to - from, "more character"))];
  }

  const [strongest] = telling.filter((word) => word.effect > 0).sort((a, b) => b.effect - a.effect);
  const from = strongest?.start > most ? strongest.start - Math.floor(most / 2) : 0;
  const to = Math.min(from + most, letters.length);
  return [...folded(0, from), ...stretch(from, to), ...folded(to, letters.length)];
}

/** Scroll a long comment's own box to the word that counts most against it. */
export function showStrongest(box) {
  const [strongest] = [...box.querySelectorAll("mark")].sort((a, b) => b.dataset.effect - a.dataset.effect);
  box.scrollTop = strongest ? strongest.offsetTop - box.clientHeight / 3 : 0;
}

export function scoreRows(scores) {
  return Object.entries(scores).map(([label, value]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, label),
      element("td", {}, element("progress", { value, ariaLabel: label })),
      element("td", {}, value.toFixed(3)),
    ),
  );
}

/** Say from which scores a model flags, reviews and removes. */
export function thresholdsInWords({ thresholds, band }, reviewFrom) {
  const span = (values) => [...new Set([Math.min(...values), Math.max(...values)].map((each) => each.toFixed(2)))].join(" to ");
  const labels = Object.entries(thresholds).map(([label, from]) => `“${label}” from ${from.toFixed(2)}`);
  const sentences = [`A score is the model's probability. The threshold is where a label starts to apply: ${labels.join(", ")}.`];
  if (band) {
    const removals = band.remove.filter((each) => each !== null);
    sentences.push(
      `A comment goes to a moderator from ${span(band.review.map((each) => Math.max(each, reviewFrom ?? 0)))}${reviewFrom ? " or if it has a harmful label" : ""}, and ` +
        (removals.length ? `is removed from ${span(removals)}.` : "is never removed without one."),
    );
  }
  return sentences.join(" ");
}

export const hint = (...words) => element("p", { className: "hint" }, ...words);
export const number = (value) => value.toLocaleString("en");
export const moment = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const legend = (label) => `Underlined words speak for “${label}”, and blue ones against.`;
const RULINGS = { allow: "allows", review: "holds", remove: "removes" };

/** Say why a result's action is not simply that of its scores, and which rule it names. */
export function reasonInWords({ reason, action, rule }) {
  if (reason === "rule") return `The rule “${rule}” ${RULINGS[action]} it.`;
  const copied = { allow: "A moderator allowed the same text.", review: "It is a near-copy of a comment that a moderator removed.", remove: "A moderator removed the same text." };
  const why = { ...REASONS, precedent: copied[action], wave: "It is one of a burst of near-identical comments." }[reason];
  return [why, rule && action !== "allow" && `${reason === "precedent" ? "That one broke" : "It may break"} the rule “${rule}”.`].filter(Boolean).join(" ");
}

export const REASONS = {
  quote: "The harm lies in a quote, so a person must judge it.",
  unreadable: "Most of this comment is in a script or a language that the model cannot read, so its scores mean nothing.",
  parts: "Its sentences, judged one by one, contradict the score of the whole, so a person must judge it.",
};
