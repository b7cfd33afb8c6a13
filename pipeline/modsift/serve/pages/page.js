// The page on which to try a comment.
import { element, legend, marked, part, reasonInWords, request, scoreRows, showStrongest, thresholdsInWords, turns } from "./common.js";

const ACTIONS = {
  allow: "“Allow” means that the comment is published, and no moderator sees it.",
  review: "“Review” means that a moderator should decide.",
  remove: "“Remove” means that the comment is taken down without a moderator.",
};
const form = document.forms[0];
const nextTurn = turns();

async function describeServer() {
  const key = form.key.value.trim();
  const health = await request("health", { key });
  if (key !== form.key.value.trim()) return; // another key has been entered meanwhile
  if (health.needs_key !== false) part("key").hidden = false;
  if (!health.model) {
    // Without the key, the server says only that it is up.
    part("model").textContent = "shown once you enter the API key";
    return;
  }
  part("model").textContent = health.model;
  part("thresholds").textContent = thresholdsInWords(health, health.review_budget?.review_from);
  part("review").hidden = !health.queue;
  const root = location.pathname.replace(/models\/[^/]+\/$/, "");
  const links = Object.keys(health.models).map((name) => element("a", { href: `${root}models/${name}/` }, name));
  part("models").replaceChildren("Try another:", ...links.flatMap((link) => [" ", link]));
  part("models").hidden = links.length < 2;
}

function show(text, { prediction, action, reason, rule, scores, explanation }) {
  const read = reason !== "unreadable"; // otherwise the label and the scores are no judgement
  const label = read ? prediction || "no label" : "not understood";
  part("verdict").textContent = label + (action ? `: ${action}` : "");
  part("action").textContent = [reasonInWords({ reason, action, rule }), ACTIONS[action]].filter(Boolean).join(" ");
  part("scores").replaceChildren(...scoreRows(read ? scores : {}));
  part("explained").replaceChildren(...marked(text, read ? explanation.words : []));
  part("legend").textContent = read ? legend(explanation.label) : "";
  part("result").hidden = false;
  showStrongest(part("explained"));
}

function clear() {
  part("result").hidden = true;
  part("error").textContent = part("progress").textContent = "";
  return nextTurn();
}

form.comment.addEventListener("input", clear);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [text, isLatest] = [form.comment.value, clear()];
  if (!text.trim()) {
    part("error").textContent = "Write a comment first.";
    return;
  }
  part("progress").textContent = "Scoring…";
  try {
    const body = { texts: [text], explain: true, trial: true };
    const reply = await request("v1/score", { key: form.key.value.trim(), body });
    if (reply.model !== part("model").textContent) await describeServer();
    if (isLatest()) show(text, reply.results[0]);
  } catch (error) {
    if (!isLatest()) return;
    part("error").textContent = error.status === 401 ? "The API key is missing or wrong. Enter it above." : error.message;
    if (error.status === 401) {
      part("key").hidden = false;
      form.key.focus();
    }
  }
  if (isLatest()) part("progress").textContent = "";
});

const describe = () => describeServer().catch((error) => (part("error").textContent ||= error.message));
form.key.addEventListener("change", describe);
describe();
