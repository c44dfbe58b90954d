// What went wrong in a visitor's words, and the way on. The service's own messages are for programmers.

import { signedOut, state, update } from "./state.js";
import { FILE_FAULTS, quoted } from "./words.js";

const ENDED = "This is no longer open: its time ran out, or the client was enrolled anew or deleted.";
const BUSY = "The service is busy. Wait a moment.";
const LABELS = { retry: "Try again", restart: "Start again", upload: "Upload a recording", replace: "Replace it" };

const PROBLEMS = {
  "microphone-denied": ["The microphone is blocked. Allow it from the icon in the address bar, or upload a recording.", "upload"],
  "no-microphone": ["No microphone can be used. Connect one, and open this page over HTTPS or on localhost.", "upload"],
  "connection-lost": ["The connection to the service was lost.", "retry"],
  "too-slow": ["No sound reached the service for a while, so it stopped waiting.", "retry"],
  "stream-replaced": ["Another tab is listening for this now.", "retry"],
  "busy": [BUSY, "retry"],
  "too-many-requests": [BUSY, "retry"],
  "too-many-sessions": [BUSY, "retry"],
  "session-expired": ["The time for this has run out.", "restart"],
  "session-over": [ENDED, "restart"],
  "unknown-session": [ENDED, "restart"],
  "bad-token": [ENDED, "restart"],
  "not-a-key": ["That is not a key. Keys start with pk_."],
  "bad-key": ["This key is unknown or revoked."],
  "wrong-role": ["Your key does not allow this."],
  "no-name": ["Type a name first."],
  "bad-name": ["This name cannot be used. Choose a shorter or plainer one."],
  "bad-request": ["Something that was typed is too long, or cannot be used."],
  "consent-needed": ["This service enrols nobody without consent. Fill in where their consent is on record."],
  "unknown-client": ["Nobody is enrolled under this name."],
  "new-prompt": ["These digits are new. Record the digits that are shown, and upload that."],
  "gone": ["This client has heard all the demo’s takes of this voice, so another would be a replay. Enrol another name to hear them anew."],
  ...Object.fromEntries(Object.entries(FILE_FAULTS).map(([code, text]) => [code, [text, "upload"]])),
};

export function explain({ code }, ways) {
  if (code === "bad-key") update(signedOut());
  if (code === "client-exists") {
    const text = `${quoted(ways.name ?? state.enrolment.name)} is enrolled already. Choose another name, or replace their voiceprint.`;
    return { text, label: LABELS.replace, way: ways.replace, grave: true };
  }
  const [text, way] = PROBLEMS[code] ?? ["The service could not do this. Its log says why.", "retry"];
  return { text, label: LABELS[way], way: ways[way] };
}
