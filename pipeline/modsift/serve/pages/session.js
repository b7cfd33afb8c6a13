// Who is signed in, and how the review page speaks to the server.
import { part, request } from "./common.js";

const KEY = "modsift-key";
const SIGN_OUT = "modsift-sign-out"; // changes each time that somebody signs out of this browser
// crypto.randomUUID is missing on plain http.
const randomName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
/** Names this tab to the server, which holds one comment for each. */
export const tab = randomName();
let session = null; // the tab's own, whoever signs in elsewhere

export const hasKey = () => Boolean(session);
const signedOutSince = () => sessionStorage.getItem(SIGN_OUT) !== localStorage.getItem(SIGN_OUT);

function useKey(key) {
  session = key ? { key } : null;
  const signOut = localStorage.getItem(SIGN_OUT);
  for (const [name, value] of [[KEY, key], [SIGN_OUT, signOut]]) {
    if (value) sessionStorage.setItem(name, value);
    else sessionStorage.removeItem(name);
  }
}

/** With `stay`, new tabs start with this key too. */
export function storeKey(key, stay) {
  useKey(key);
  if (stay) localStorage.setItem(KEY, key);
  else localStorage.removeItem(KEY);
}

export function forgetKey() {
  if (localStorage.getItem(KEY) === session?.key) localStorage.removeItem(KEY);
  useKey(null);
}

export function signOutOfEveryTab() {
  localStorage.removeItem(KEY);
  localStorage.setItem(SIGN_OUT, randomName());
  followSignOut();
}

function followSignOut() {
  if (session && signedOutSince()) document.dispatchEvent(new Event("signed-out"));
}

/** Ask the server. Work that was begun under one name ends, with an `outdated` error, once the tab has another. */
export function api(path, body, options) {
  const own = session;
  return request(`v1/${path}`, { key: own?.key, body, ...options }).finally(() => {
    if (own !== session) throw Object.assign(new Error("You have signed out."), { outdated: true });
  });
}

/** Show an error, or none. A refused key leads back to the sign-in form. */
export function report(error, retry) {
  if (error?.status === 401) document.dispatchEvent(new Event("signed-out"));
  part("error").textContent = error?.status === 401 ? "That key is not a moderator's, or no longer is. Sign in again." : (error?.message ?? "");
  part("retry").hidden = !retry || error.status === 401;
  part("retry").onclick = retry;
}

export function filter() {
  const fields = [...part("filter").elements].filter((each) => each.value && !each.hidden);
  return Object.fromEntries(fields.map((each) => [each.name, each.value]));
}

// A tab that was closed or asleep at a sign-out still has its key when it comes back.
const ownKey = sessionStorage.getItem(KEY);
if (ownKey) useKey(signedOutSince() ? null : ownKey);
else useKey(localStorage.getItem(KEY));
addEventListener("storage", followSignOut);
addEventListener("pageshow", followSignOut);
