// Runs attempts from the microphone, a file, a replay or the demo's synthetic voices.
//
// `state.verifying` is { name, typed, prompted, attempt, result, evidence }, and starts anew with each name.
// `attempt` is the one that waits for a presentation.

import { clientPath, failure, withQuery } from "./api.js";
import { act, cancelAll, load } from "./jobs.js";
import { Button, Countdown, Link, Name, html, reveal, submitting } from "./parts.js";
import { Stage, Upload, chooseFiles, hear } from "./stage.js";
import { amend, state, update } from "./state.js";
import { Why } from "./why.js";
import { duration, whyAgain, whyRejected } from "./words.js";

export const title = "Verify";

const TYPING_MILLISECONDS = 250;
const VOICES = { "client": "Same voice", "impostor": "Another voice", "wrong-words": "Wrong words" };
const ways = { restart: prepare, upload: chooseFiles };
const set = (changes) => update({ verifying: { ...state.verifying, ...changes } });

export function enter() {
  const name = state.place.name ?? "";
  update({ verifying: { name, typed: name } });
  if (name) prepare();
}

function rename({ target: { value: typed } }) {
  const name = typed.trim();
  amend({ view: "verify", name });
  state.verifying = { name, typed };
  cancelAll();
  if (name) load("mode", (job) => job.pause(TYPING_MILLISECONDS).then(() => lookUp(job)));
}

async function lookUp(job) {
  const client = await job.get(clientPath(state.verifying.name)).catch((error) => {
    if (!["unknown-client", "bad-name"].includes(error.code)) throw error;
  });
  set({ unknown: !client, prompted: client?.mode === "prompted" });
}

/** Shows digits to a client who says digits. */
function prepare() {
  load("mode", async (job) => {
    await lookUp(job);
    if (state.verifying.prompted) run("Drawing digits…", open);
  });
}

/** Nothing of the last presentation stays on the screen once another is on its way. */
function run(doing, work) {
  act(doing, (job) => {
    set({ result: null, evidence: null });
    if (!state.verifying.name) throw failure("no-name");
    return work(job);
  }, ways);
}

/** The attempt that still waits for a presentation, or else a new one. */
async function open(job) {
  const { attempt, name } = state.verifying;
  const waiting = attempt && await job.get(`v1/attempts/${attempt.id}`).then(({ finished }) => !finished, (error) => {
    if (!["unknown-session", "session-expired"].includes(error.code)) throw error;
  });
  if (waiting) return attempt;
  const started = await job.post("v1/attempts", { name });
  set({ attempt: started, prompted: Boolean(started.prompt) });
  return started;
}

function speak() {
  let attempt;
  run("Listening…", async (job) => {
    // When a line drops, the service may have decided already.
    if (attempt && (await report(job, attempt)).finished) return;
    attempt = await open(job);
    let reports = Promise.resolve();
    await hear(job, { attempt: attempt.id, token: attempt.token }, (_, audio) => {
      reports = reports.catch(() => {}).then(() => report(job, attempt, audio));
      reports.catch(() => {}); // Only the last one's failure matters, and that is awaited.
    });
    update({ microphone: null, busy: "Checking…" });
    await reports;
  });
}

/** Presents `recording(job, attempt)`. "Try again" keeps the attempt and the audio, and skips what succeeded. */
function send(recording) {
  let attempt, audio, answer;
  run("Checking the recording…", async (job) => {
    const shown = state.verifying.attempt;
    attempt ??= await open(job);
    audio ??= await recording(job, attempt, attempt === shown);
    answer ??= await job.post(`v1/attempts/${attempt.id}/presentations`, audio);
    await report(job, attempt, audio);
  });
}

function upload([file]) {
  send((_, { prompt }, wasShown) => {
    if (prompt && !wasShown) throw failure("new-prompt");
    return file;
  });
}

function replay() {
  const { audio } = state.take;
  const player = new Audio(URL.createObjectURL(audio));
  player.onended = player.onerror = () => URL.revokeObjectURL(player.src);
  player.play().catch(() => {}); // A browser cannot play every format that the service reads.
  send(() => audio);
}

const sendDemo = (who) => send((job, { prompt }) => job.get(withQuery("demo/answer", { name: state.verifying.name, who, prompt })));

async function report(job, attempt, audio) {
  const result = await job.get(`v1/attempts/${attempt.id}`);
  if (!result.decision) return result;
  const { name } = state.verifying;
  if (result.decision === "accept" && audio) state.take = { name, audio };
  result.lockEnd = Date.now() + 1000 * result.retry_after;
  set({ result, evidence: null, attempt: result.finished ? null : attempt });
  if (audio && result.speaker_llr != null) {
    set({ evidence: await job.post(clientPath(name, "/evidence", { prompt: attempt.prompt }), audio) });
  }
  return result;
}

export function View() {
  const { name = "", typed = "", unknown, prompted, attempt, result, evidence } = state.verifying ?? {};
  const confirm = () => {
    if (name) prepare();
    update({}, name && "#speak");
  };
  return html`<section class="view">
    <div class="card">
      <h1 tabindex="-1">Is it you?</h1>
      <form onSubmit=${submitting(confirm)}>
        <label class="field">Who are you?
          <input value=${typed} onInput=${rename} autocomplete="off" autocapitalize="none" spellcheck=${false} />
        </label>
        ${unknown && !result && html`<p class="hint beside" role="status">Nobody is enrolled under this name.</p>`}
      </form>
      <${Stage} digits=${attempt?.prompt} words=${prompted ? "Press for new digits" : "Say your password"} onSpeak=${speak} />
      <div role="status">${result && html`<${Verdict} ...${result} />`}</div>
      <div class="others">
        ${prompted && !attempt && html`<${Button} onClick=${confirm}>Show new digits<//>`}
        <${Upload} onFiles=${upload} />
        ${state.take?.name === name && html`<${Button} onClick=${replay}>Replay my take<//>`}
      </div>
      ${state.demo && html`<div class="others synthetic" role="group" aria-labelledby="synthetic">
        <span id="synthetic">Synthetic voices</span>
        ${Object.entries(VOICES).map(([who, text]) => html`<${Button} onClick=${() => sendDemo(who)}>${text}<//>`)}
      </div>`}
    </div>
    <${Why} result=${result} evidence=${evidence} />
  </section>`;
}

function Verdict({ decision, reason, name, lockEnd }) {
  const who = html`<b><${Name} of=${name} /></b>`;
  const lock = html`Too many attempts failed for ${who}.${" "}
    <span role="timer"><${Countdown} end=${lockEnd}>${(left) => (left ? `The lock ends in ${duration(left)}.` : "The lock has ended.")}<//></span>${" "}
    <${Link} to=${{ view: "desk", name }}>Unlock at the help desk<//>`;
  const [tone, heading, text] =
    decision === "accept" ? ["good", "Accepted", html`That is ${who}, saying the right words.`]
    : decision === "repeat" ? ["warn", "Please say it again", whyAgain(reason)]
    : reason === "locked" ? ["bad", "Locked", lock]
    : ["bad", "Rejected", html`This was not accepted as ${who}. ${whyRejected(reason)}`];
  return html`<div id="verdict" class="verdict" data-tone=${tone} ref=${reveal}><h2>${heading}</h2><p>${text}</p></div>`;
}
