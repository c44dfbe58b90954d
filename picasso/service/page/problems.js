// The banner that says what went wrong, with a button for the way on.

import { find } from "./dom.js";
import { sentence } from "./words.js";

const ENDED = ["bad-token", "session-expired", "session-over", "unknown-session"];
const banner = find("#problem");

export const hasEnded = (error) => ENDED.includes(error.code);

/** Runs an action, and shows its failure. `ways` may hold functions to `restart`, `upload` or `replace`. */
export async function guarded(action, ways = {}) {
  clearProblem();
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    const [message, label, way] = explain(error, { retry: () => guarded(action, ways), ...ways });
    banner.hidden = false;
    find("p", banner).textContent = message;
    const button = find("button", banner);
    button.textContent = way ? label : "Dismiss";
    button.onclick = () => {
      clearProblem();
      way?.();
    };
    button.focus();
  }
}

export function clearProblem() {
  banner.hidden = true;
}

function explain(error, { retry, restart, upload, replace }) {
  if (hasEnded(error)) return ["That took too long, and the session has expired.", "Start again", restart];
  switch (error.code) {
    case "microphone-denied":
      return ["The microphone is blocked. Allow it from the icon in the address bar, or upload a recording.", "Upload a recording", upload];
    case "no-microphone":
      return ["No microphone can be used. Connect one, and open this page over HTTPS or on localhost.", "Upload a recording", upload];
    case "connection-lost":
      return ["The connection to the service was lost. Check that it is running.", "Try again", retry];
    case "client-exists":
      return ["Someone is enrolled under this name. Choose another, or replace their voiceprint.", "Replace it", replace];
    case "bad-key":
    case "wrong-role":
      return [sentence(error.message), "Use another key", () => (location.hash = "key")];
    case "busy":
    case "too-many-requests":
    case "too-slow":
      return [sentence(error.message), "Try again", retry];
    default:
      return [sentence(error.message)];
  }
}
