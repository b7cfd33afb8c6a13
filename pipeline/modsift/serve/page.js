// Comments and labels only ever enter the page as text nodes.
const part = (id) => document.getElementById(id);
const form = document.forms[0];

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function marked(text, words) {
  const letters = [...text]; // the server counts code points
  const strongest = Math.max(1, ...words.map((word) => Math.abs(word.effect)));
  const nodes = [];
  let at = 0;
  for (const { start, end, effect, text: word } of words.filter((word) => Math.abs(word.effect) > strongest / 10)) {
    const mark = element("mark", { className: effect > 0 ? "for" : "against", title: effect }, word);
    mark.style.setProperty("--share", Math.abs(effect) / strongest);
    nodes.push(letters.slice(at, start).join(""), mark);
    at = end;
  }
  return [...nodes, letters.slice(at).join("")];
}

function show(text, { prediction, action, reason, scores, explanation }) {
  const read = reason !== "unreadable"; // otherwise the label and the scores are no judgement
  const label = read ? prediction || "no label" : "not understood";
  part("verdict").textContent = label + (action ? `: ${action}` : "");
  if (reason === "quote") part("verdict").append(", because of a quote");
  part("scores").replaceChildren(
    ...Object.entries(read ? scores : {}).map(([label, value]) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, label),
        element("td", {}, element("progress", { value, ariaLabel: label })),
        element("td", {}, value.toFixed(3)),
      ),
    ),
  );
  part("explained").replaceChildren(...marked(text, read ? explanation.words : []));
  part("legend").textContent = read
    ? `Underlined words speak for “${explanation.label}”, and blue ones against.`
    : "Most of this comment is in a script that the model cannot read.";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = form.comment.value;
  try {
    const response = await fetch("v1/score", {
      method: "POST",
      headers: form.key.value ? { Authorization: `Bearer ${form.key.value}` } : {},
      body: JSON.stringify({ texts: [text], explain: true }),
    });
    const reply = await response.json();
    if (reply.error) throw new Error(reply.error.message);
    part("model").textContent = reply.model;
    part("error").textContent = "";
    show(text, reply.results[0]);
  } catch (error) {
    part("error").textContent = error.message;
  }
  part("result").hidden = Boolean(part("error").textContent);
});

fetch("health")
  .then((response) => response.json())
  .then((health) => {
    part("model").textContent = health.model;
    part("key").hidden = !health.needs_key;
  });
