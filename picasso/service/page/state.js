// The one state from which the page is drawn, and its place, which is kept in the address.

/** What a reload keeps. It stays in this tab, and never enters the address. */
const KEPT = ["key", "enrolment"];

export const signedOut = () => ({
  key: null,
  user: null, // the key's label and role
  problem: null, // { text, label, way }: what went wrong, and the way on
  busy: null, // what the page is waiting for, in words
  microphone: null, // "opening" or "listening"
  draft: { name: "", mode: "password", consent: "" }, // of the next enrolment
  enrolment: null,
  take: null, // { name, audio }: the last recording that counted, to play back
  verifying: null,
  found: null, // clients
  client: null,
  overview: null,
});

export const state = { ...signedOut(), ...recall(), ready: false, demo: false, place: readPlace() };
let draw, arrive;

/** `onChange()` draws the state, and `onArrive()` is called each time the visitor comes to a place. */
export function watch(onChange, onArrive) {
  [draw, arrive] = [onChange, onArrive];
  addEventListener("popstate", () => {
    state.place = readPlace();
    arrive();
  });
}

/** Changes the state and draws it at once, so that no key or click can meet an older screen. */
export function update(changes = {}, focus = null) {
  Object.assign(state, changes);
  if (KEPT.some((name) => name in changes)) keep();
  draw();
  if (focus) document.querySelector(focus)?.focus();
}

/** Moves to a place, which Back undoes. */
export function go(place) {
  if (address(place) !== address(state.place)) history.pushState(null, "", address(place));
  state.place = place;
  arrive();
}

/** Corrects the present place, as typing does. */
export function amend(place) {
  history.replaceState(null, "", address(place));
  state.place = place;
}

export function address({ view, ...details }) {
  const query = String(new URLSearchParams(Object.entries(details).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

function readPlace() {
  const [, view, query] = location.hash.match(/^#?([^?]*)(.*)$/s);
  const details = new URLSearchParams(query);
  return { view, name: details.get("name"), search: details.get("search"), weeks: details.get("weeks") };
}

// A browser may forbid storage. The page then works, and a reload forgets.
function keep() {
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(Object.fromEntries(KEPT.map((name) => [name, state[name]]))));
  } catch {}
}

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname));
  } catch {
    return null;
  }
}
