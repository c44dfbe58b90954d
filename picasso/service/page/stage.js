// What enrolling and verifying share: the prompt, the microphone button with its level meter, and uploads.

import { cancelAll } from "./jobs.js";
import { Button, Canvas, html, surface } from "./parts.js";
import { listen } from "./recorder.js";
import { state, update } from "./state.js";

const BAR_PIXELS = 7;
const STATES = { opening: "Waiting for the microphone…", listening: "Listening. It stops when you do." };
let levels = []; // They change every 20 ms, so they are drawn directly.

/** Streams the microphone to a session, `{ attempt, token }` or `{ enrolment, token }`, until it is over. */
export function hear(job, session, onAnswer) {
  levels = [];
  update({ microphone: "opening" });
  return listen({
    ...session,
    signal: job.signal,
    onAnswer,
    onListening: () => update({ microphone: "listening" }),
    onLevel: (level) => {
      levels = [level, ...levels.slice(0, 200)];
      drawMeter(document.querySelector(".microphone canvas"), state.microphone);
    },
  });
}

export function Stage({ digits, words, onSpeak }) {
  const live = Boolean(state.microphone);
  return html`<div class="stage ${live ? "live" : ""}">
    <p class="prompt ${digits ? "digits" : ""}" aria-live="polite">${digits ?? words}</p>
    <div class="microphone">
      <${Canvas} aria-hidden="true" draw=${drawMeter} data=${state.microphone} />
      <button type="button" id="speak" aria-label=${live ? "Stop listening" : "Speak"}
        aria-disabled=${Boolean(state.busy) && !live} onClick=${live ? cancelAll : onSpeak}>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path class="start" d="M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21" />
          <rect class="stop" x="7" y="7" width="10" height="10" rx="2" />
        </svg>
      </button>
    </div>
    <p class="state" role="status">${STATES[state.microphone] ?? state.busy ?? "Press the button, then speak."}</p>
  </div>`;
}

export const chooseFiles = () => document.getElementById("files").click();

export function Upload({ onFiles, multiple = false }) {
  const chosen = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) onFiles(files);
  };
  return html`
    <input id="files" type="file" hidden multiple=${multiple} onChange=${chosen} />
    <${Button} onClick=${chooseFiles}>${multiple ? "Upload recordings" : "Upload a recording"}<//>`;
}

/** The newest level is beside the button, and older ones move outwards. */
function drawMeter(canvas, live) {
  if (!canvas) return;
  const { pen, width, height } = surface(canvas);
  Object.assign(pen, { strokeStyle: getComputedStyle(canvas).color, lineWidth: 3, lineCap: "round" });
  for (let bar = 0, x = 62; x < width / 2; bar++, x += BAR_PIXELS) {
    const half = 0.1 + ((live && levels[2 * bar]) || 0) ** 1.5 * (height / 2 - 3);
    for (const side of [-1, 1]) {
      pen.moveTo(width / 2 + side * x, height / 2 - half);
      pen.lineTo(width / 2 + side * x, height / 2 + half);
    }
  }
  pen.stroke();
}
