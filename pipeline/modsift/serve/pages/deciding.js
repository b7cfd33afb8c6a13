// Sending decisions, and taking them back. Each names the state that its moderator saw, so any request may be repeated.
import { api, tab } from "./session.js";

const CHUNK = 200; // that the server takes in one request
let steps = []; // what Undo takes back, with the latest last

export const canUndo = () => steps.length > 0;
export const forgetSteps = () => (steps = []);
const firstChunk = (states) => Object.fromEntries([...states].slice(0, CHUNK));
const newTally = () => ({ done: [], unchanged: [], refused: [], along: 0 });
/** Whether the server may have carried out a request that failed. */
export const uncertain = (error) => !error.status || error.status >= 500;

/** Send one chunk, and add its answer to the tally. That another moderator came first is no fault. */
async function send(path, body, tally) {
  let answer;
  try {
    answer = await api(path, body);
  } catch (error) {
    if (error.status !== 409) throw error;
    tally.refused.push(...Object.keys(body.seen).map(() => error.message));
    return { done: [] };
  }
  tally.done.push(...answer.done);
  tally.along += answer.along;
  tally.unchanged.push(...answer.unchanged);
  tally.refused.push(...Object.values(answer.refused));
  return answer;
}

/** One press of Allow or Remove, on one comment or on thousands. */
export class Step {
  tally = newTally();
  #unanswered = new Map(); // the states that were sent in a request whose reply has not come
  #changed = new Map(); // the state in which this step left each comment that it changed

  /** `seen` maps decision ids to states, and `verdict` has the action, the rule or the labels, and the note. */
  constructor(seen, verdict) {
    this.seen = seen;
    this.verdict = verdict;
    this.unsent = new Map(seen);
  }

  /** Send what is left. After a failure, another call goes on from there. */
  async run(onProgress) {
    if (!steps.includes(this)) steps.push(this);
    try {
      while (this.unsent.size) {
        onProgress(this.seen.size - this.unsent.size, this.seen.size);
        await this.#decide(firstChunk(this.unsent));
      }
    } finally {
      Step.#dropEmpty();
    }
  }

  async #decide(seen) {
    const ids = Object.keys(seen);
    const isRepeat = this.#unanswered.size > 0;
    this.#unanswered = new Map(Object.entries(seen));
    let answer;
    try {
      answer = await send("review/decide", { ...this.verdict, seen }, this.tally);
    } catch (error) {
      if (!uncertain(error) && !isRepeat) this.#unanswered.clear();
      throw error;
    }
    this.#unanswered.clear();
    for (const id of ids) this.unsent.delete(id);
    for (const id of answer.done) {
      // A press that repeats one that failed takes its place.
      for (const step of steps.filter((each) => each.seen.get(id) === seen[id])) {
        step.#unanswered.delete(id);
        step.#changed.delete(id);
      }
      this.#changed.set(id, answer.states[id]);
    }
  }

  static #dropEmpty() {
    steps = steps.filter((step) => step.#changed.size || step.#unanswered.size);
  }

  #undone = newTally();

  /** Take back exactly what the latest step changed, and return the tally. After a failure, another call goes on from there. */
  static async undo(onProgress) {
    const step = steps.at(-1);
    // Only its answer tells what a request changed, and it may yet be on its way to the server.
    if (step.#unanswered.size) await step.#decide(Object.fromEntries(step.#unanswered));
    const total = step.tally.done.length;
    while (step.#changed.size) {
      onProgress(total - step.#changed.size, total);
      const seen = firstChunk(step.#changed);
      const { done, states } = await send("review/undo", { seen, tab }, step.#undone);
      for (const id of Object.keys(seen)) step.#changed.delete(id);
      for (const id of done) {
        // The comment is again as the step before left it, under a new state.
        const before = steps.find((each) => each.#changed.get(id) === step.seen.get(id));
        before?.#changed.set(id, states[id]);
      }
    }
    Step.#dropEmpty();
    return step.#undone;
  }
}
