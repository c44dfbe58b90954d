// Runs attempts from the microphone, a file, a replay or the demo's takes.

import { call, clientPath, demoTake, failure, shared } from "./api.js";
import { find } from "./dom.js";
import { guarded, hasEnded } from "./problems.js";
import { Stage } from "./stage.js";
import { clearWhy, showEvidence, showRatios } from "./why.js";
import { REJECT, REPEAT, duration, label } from "./words.js";

const view = find("#view-verify");
const form = find("#verify-form");
const stage = new Stage(view, { onSpeak: speak, onFiles: ([file]) => send(async () => file, { fresh: true }) });
const ways = { restart: reset, upload: stage.upload };
let attempt = null;

form.onsubmit = (event) => {
  event.preventDefault();
  stage.button.focus();
};
form.client.oninput = () => {
  Object.assign(shared, { name: form.client.value.trim(), take: null, prompted: false });
  reset();
};
find("#replay").onclick = () => {
  play(shared.take);
  send(async () => shared.take);
};
for (const button of view.querySelectorAll("[data-takes]")) {
  const names = button.dataset.takes.split(" ");
  let turn = 0;
  button.onclick = () => send(() => demoTake(names[turn++ % names.length]));
}

export function enter() {
  form.client.value = shared.name;
  find("#verify-demo").hidden = !shared.demo;
  reset();
}

export const leave = () => stage.stop();

function reset() {
  stage.stop();
  forget();
  find("#verdict").hidden = true;
  find("#replay").hidden = !shared.take;
  clearWhy();
}

function forget() {
  attempt = null;
  stage.ask(null, shared.prompted ? "Press for your digits" : "Say your password");
}

/** The attempt that is waiting for another presentation, or else a new one. */
async function open() {
  if (!attempt) {
    attempt = { ...(await call("POST", "v1/attempts", { name: shared.name })), name: shared.name };
    shared.prompted = Boolean(attempt.prompt);
    stage.ask(attempt.prompt, "Say your password");
    find("#verdict").hidden = true;
  }
  return attempt;
}

function run(action) {
  if (!form.reportValidity()) return;
  guarded(() => action().catch((error) => {
    if (hasEnded(error)) forget();
    throw error;
  }), ways);
}

function speak() {
  run(() => {
    let current;
    const session = async () => ({ attempt: (current = await open()).id, token: current.token });
    return stage.listen(session, (_, audio) => guarded(() => report(current, audio), ways));
  });
}

/** Presents a recording. A `fresh` one cannot answer digits that nobody has seen yet. */
function send(recording, { fresh = false } = {}) {
  stage.stop();
  run(async () => {
    const unseen = !attempt;
    const current = await open();
    if (fresh && unseen && current.prompt) throw failure("new-prompt", "record the digits shown, and upload that");
    const audio = await recording();
    await call("POST", `v1/attempts/${current.id}/presentations`, audio);
    await report(current, audio);
  });
}

async function report(current, audio) {
  const result = await call("GET", `v1/attempts/${current.id}`);
  if (current !== attempt) return;
  if (result.finished) forget();
  if (result.decision === "accept") shared.take = audio;
  find("#replay").hidden = !shared.take;
  showVerdict(result);
  if (!showRatios(result)) return;
  const query = current.prompt ? `?prompt=${encodeURIComponent(current.prompt)}` : "";
  showEvidence(await call("POST", `${clientPath(current.name)}/evidence${query}`, audio));
}

function showVerdict(result) {
  const verdict = find("#verdict");
  [verdict.dataset.tone, find("h2", verdict).textContent, find("p", verdict).textContent] = describe(result);
  find("a", verdict).hidden = result.reason !== "locked";
  verdict.hidden = false;
}

function describe({ decision, reason, name, retry_after: wait }) {
  if (decision === "accept") return ["good", "Accepted", `That is ${name}, saying the right words. Now let a friend try.`];
  if (decision === "repeat") return ["warn", "Please say it again", REPEAT[reason] ?? label(reason)];
  if (reason === "locked") return ["bad", "Locked", `Too many attempts failed. The lock ends in ${duration(wait)}.`];
  return ["bad", "Rejected", REJECT[reason] ?? label(reason)];
}

function play(audio) {
  const player = new Audio(URL.createObjectURL(audio));
  player.onended = player.onerror = () => URL.revokeObjectURL(player.src);
  player.play().catch(() => {}); // a browser cannot play every format that the service reads
}
