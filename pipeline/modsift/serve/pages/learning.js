// What `modsift start` has learned, and what it waits for.
import { element, part } from "./common.js";
import { api } from "./session.js";

const REFRESH_SECONDS = 4;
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

export function followLearning(isSignedIn) {
  async function refresh() {
    try {
      if (isSignedIn() && !document.hidden) showLearning((await api("review/me")).learning);
    } catch {
      // The moderator's own next step says what is wrong.
    }
    setTimeout(refresh, 1000 * REFRESH_SECONDS);
  }
  setTimeout(refresh, 1000 * REFRESH_SECONDS);
}
