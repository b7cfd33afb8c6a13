// The line above the buttons, which says what an action has done.
import { counted, number, part } from "./common.js";

const DOING = { allow: "Allowing", remove: "Removing", undo: "Undoing" };
const DID = { allow: "Allowed", remove: "Removed", undo: "Undone" };

export const say = (message) => (part("status").textContent = message);
export const progress = (action) => (sent, total) => say(total > 1 ? `${DOING[action]}… ${number(sent)} of ${number(total)}` : "");

export function sayResult(action, { done, unchanged, refused, along }) {
  const isOne = done.length === 1 && !unchanged.length && !refused.length;
  const sentences = [
    done.length ? `${DID[action]}${isOne ? "" : ` ${counted(done.length, "comment")}`}.` : "Nothing was changed.",
    along && `This covers ${counted(along, "more comment")} of the wave.`,
    unchanged.length && `${counted(unchanged.length, "comment")} stood so already.`,
    refused.length > 1 && `${number(refused.length)} were left. The first reason:`,
    refused[0],
  ];
  say(sentences.filter(Boolean).join(" "));
}

/** Return how far a step on many comments came before it failed. */
export function soFar({ verdict, tally, seen }, isUncertain) {
  const done = `${DID[verdict.action]} ${number(tally.done.length)} of ${counted(seen.size, "comment")}`;
  return `${done}${isUncertain ? ", and perhaps more" : ""}. Try again to finish, or undo it.`;
}
