// Who is signed in, and how the review page speaks to the server.
import { part, request } from "./common.js";

const NAME = "modsift-key";
export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);
export const api = (path, body, options) => request(`v1/${path}`, { key: storedKey(), body, ...options });

export function storeKey(key, stay) {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
  if (key) (stay ? localStorage : sessionStorage).setItem(NAME, key);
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
