// What `modsift start` has learned, and what it waits for.
import { element, part } from "./common.js";

let shown = null;

export function showLearning(learning) {
  part("learning").hidden = !learning;
  if (JSON.stringify(learning) === shown) return; // or a selection of its words would be lost
  shown = JSON.stringify(learning);
  if (!learning) return part("learning").replaceChildren();
  const line = (words, className = "") => words && element("p", { className, title: words }, words);
  const lines = [
    element("h2", { className: "more" }, learning.training ? "A new model is being trained" : "Your model"),
    line(learning.live),
    line(learning.learned_from, "more"),
    line(learning.waiting_for),
    line(learning.last_attempt, "more"),
  ];
  part("learning").replaceChildren(...lines.filter(Boolean));
}
