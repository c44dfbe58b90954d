// Enrols a password or the digits, take by take.
//
// `state.enrolment` is { name, mode, id, token, step, takes }. `step` is the service's latest answer. Each of
// `takes` is { number, file, reason } for one that the service heard, or { file, fault } for one that it did not.

import { failure, withQuery } from "./api.js";
import { act, cancelAll, load } from "./jobs.js";
import { Button, Link, Name, html, reveal, submitting } from "./parts.js";
import { Stage, Upload, chooseFiles, hear } from "./stage.js";
import { amend, go, state, update } from "./state.js";
import { FILE_FAULTS, STRENGTH, counted, signed, whyAgain } from "./words.js";

export const title = "Enrol";

const ways = { restart: startOver, upload: chooseFiles, replace: () => start(state.enrolment, true) };
const isShown = () => Boolean(state.enrolment) && state.enrolment.name === state.place.name;
const isDone = () => state.enrolment.step.state === "done";
const path = () => `v1/enrolments/${state.enrolment.id}`;

export function enter() {
  if (!isShown()) return amend({ view: "enrol" });
  update({}, isDone() ? "#enrolled" : "#speak");
  if (!isDone()) load("enrolment", catchUp, ways);
}

/** Everything is read from `draft`, so "Replace it" replaces whom it named, whatever was typed since. */
function start(draft, replace = false) {
  const [name, { mode, consent }] = [draft.name.trim(), draft];
  act("Starting…", async (job) => {
    if (!name) throw failure("no-name");
    const body = { name, mode, replace, ...(consent.trim() && { consent: consent.trim() }) };
    const { id, token, ...step } = await job.post("v1/enrolments", body);
    update({ enrolment: { name, mode, consent, id, token, step: { ...step, heard: 0, kept: [] }, takes: [] } });
    state.draft = { name: "", mode, consent: "" };
    go({ view: "enrol", name });
  }, { name, replace: () => start(draft, true) });
}

function startOver() {
  amend({ view: "enrol" });
  cancelAll();
  update({ enrolment: null }, "#name");
}

function speak() {
  act("Listening…", async (job) => {
    await catchUp(job);
    const { id, token } = state.enrolment;
    let last;
    if (!isDone()) await hear(job, { enrolment: id, token }, (step, audio) => note(step, (last = audio)));
    await finish(job, last);
  }, ways);
}

/** Sends each recording in turn. After a lost connection, "Try again" goes on with the one that was not heard. */
function send(next) {
  let audio;
  act("Checking the recording…", async (job) => {
    if (await catchUp(job, audio)) audio = null;
    let last;
    while ((audio ??= await next(job))) {
      if (isDone()) skip(audio, "It was not needed.");
      else {
        try {
          note(await job.post(`${path()}/takes`, audio), (last = audio));
        } catch (error) {
          if (!(error.code in FILE_FAULTS)) throw error;
          skip(audio, FILE_FAULTS[error.code]);
        }
      }
      audio = null;
    }
    await finish(job, last);
  }, ways);
}

const sendFiles = (files) => send(() => files.shift());

function sendDemo() {
  let left = state.enrolment.step.takes_needed;
  send(async (job) => {
    const { step } = state.enrolment;
    if (isDone() || !left) return null;
    const audio = await job.get(withQuery("demo/take", { turn: String(step.heard), prompt: step.prompt }));
    left--;
    return audio;
  });
}

/** Asks where the enrolment stands. Resolves to whether the service heard a take whose answer never came. */
async function catchUp(job, audio) {
  const step = await job.get(path());
  const missed = step.heard > state.enrolment.step.heard;
  if (missed) note(step, audio);
  return missed;
}

/** A step's reason is about the takes that it does not keep, which may be earlier ones. */
function note(step, audio) {
  const { enrolment } = state;
  const takes = [...enrolment.takes, { number: step.heard, file: audio?.name }];
  const hopeful = [...enrolment.step.kept, step.heard];
  const dropped = ({ number }) => hopeful.includes(number) && !step.kept.includes(number);
  // When two takes differ, the third settles which was the odd one. If that is the first, the blame moves to it.
  const cleared = takes.find(({ number }) => step.kept.includes(number) && !hopeful.includes(number));
  const reason = step.reason ?? cleared?.reason;
  update({ enrolment: { ...enrolment, step, takes: takes.map((take) => (dropped(take) ? { ...take, reason } : take)) } });
}

function skip({ name: file }, fault) {
  update({ enrolment: { ...state.enrolment, takes: [...state.enrolment.takes, { file, fault }] } });
}

async function finish(job, audio) {
  if (!isDone()) return;
  update({ take: audio && { name: state.enrolment.name, audio } }, "#enrolled");
  const step = await job.get(path()); // Only the application's key learns the likeness.
  update({ enrolment: { ...state.enrolment, token: null, step } });
}

export function View() {
  const Screen = !isShown() ? Form : isDone() ? Done : Takes;
  return html`<section class="view">
    <div class="card"><${Screen} ...${state.enrolment} />${isShown() && html`<${Log} ...${state.enrolment} />`}</div>
    <aside class="card">
      <h2>For a good voiceprint</h2>
      <ul class="tips">
        <li><b>Longer is stronger.</b> “Seven yellow lemons” is much harder to imitate than “lemon”.</li>
        <li><b>Speak as you usually do,</b> with the microphone that you will use later.</li>
        <li><b>Pause after each take.</b> Recording stops by itself.</li>
        <li><b>No audio is kept.</b> The service stores a model of your voice, and never the recording.</li>
      </ul>
    </aside>
  </section>`;
}

function Form({ name }) {
  const { draft } = state;
  const edit = ({ target }) => {
    state.draft = { ...draft, [target.name]: target.value };
    cancelAll();
  };
  const choice = (mode, heading, text) => html`<label>
    <input type="radio" name="mode" value=${mode} checked=${draft.mode === mode} onChange=${edit} />
    <span><b>${heading}</b><small>${text}</small></span>
  </label>`;
  return html`
    <h1 tabindex="-1">Teach it your voice</h1>
    <p class="lead">Say something a few times. Picasso then knows both your voice and your words.</p>
    ${name && !isDone() && html`<p class="verdict" data-tone="warn">
      The enrolment of <${Name} of=${name} /> is not finished. <${Link} to=${{ view: "enrol", name }}>Continue it<//>
    </p>`}
    <form onSubmit=${submitting(() => start(state.draft))}>
      <label class="field">Name
        <input id="name" name="name" value=${draft.name} onInput=${edit} autocomplete="off" autocapitalize="none" spellcheck=${false} />
      </label>
      <fieldset class="choices">
        <legend>What will you say?</legend>
        ${choice("password", "A password", "About three words, in any language")}
        ${choice("prompted", "Digits", "A new string each time, which defeats old recordings")}
      </fieldset>
      ${!state.demo && html`<label class="field">Consent <small>Where it is on record, such as a form’s number</small>
        <input name="consent" value=${draft.consent} onInput=${edit} autocomplete="off" />
      </label>`}
      <${Button} type="submit" class="primary">Start enrolling<//>
    </form>`;
}

function Takes({ name, step }) {
  return html`
    <h1 tabindex="-1">Enrolling <${Name} of=${name} /></h1>
    <p class="lead">${counted(step.takes_needed, "take")} to go. ${step.prompt ? "Read the digits aloud." : "Say the same words each time."}</p>
    <${Stage} digits=${step.prompt} words=${step.kept.length ? "Say your password again" : "Say your password"} onSpeak=${speak} />
    <div class="others">
      <${Upload} onFiles=${sendFiles} multiple=${!step.prompt} />
      ${state.demo && html`<${Button} onClick=${sendDemo}>Use the synthetic voice<//>`}
      <button type="button" onClick=${startOver}>Start over</button>
    </div>`;
}

function Done({ name, step: { strength, likeness } }) {
  const [heading, advice] = STRENGTH[strength] ?? [null, "Each attempt will ask for a new string of digits."];
  return html`
    <h1 id="enrolled" tabindex="-1">Enrolled</h1>
    <p class="verdict" data-tone="good">Picasso now knows the voice of <b><${Name} of=${name} /></b>.</p>
    ${likeness != null && html`<p class="verdict" data-tone=${likeness > 0 ? "good" : "warn"}>
      This voice is ${likeness > 0 ? "like" : html`<b>unlike</b>`} the one that it replaced, at a ratio of ${signed(likeness)}.
    </p>`}
    ${heading && html`<div class="strength" data-strength=${strength}><span class="pips"><i /><i /><i /></span><b>${heading}</b></div>`}
    <p class="lead">${advice}</p>
    <div class="actions">
      <${Link} class="primary" to=${{ view: "verify", name }}>Now verify<//>
      <${Link} class="button" to=${{ view: "enrol" }}>Enrol someone else<//>
    </div>`;
}

function Log({ step, takes }) {
  const describe = ({ number, reason, fault }) => {
    if (fault) return ["warn", "Not used", fault];
    return step.kept.includes(number) ? ["good", "Counts", "Clear and complete."] : ["warn", "Set aside", whyAgain(reason)];
  };
  return html`<ol class="log" aria-label="Your takes" aria-live="polite">
    ${takes.map((take, index) => {
      const [tone, verdict, text] = describe(take);
      return html`<li data-tone=${tone} ref=${step.state === "done" ? null : reveal}>
        <span><bdi>${take.file ?? `Take ${index + 1}`}</bdi></span> <b>${verdict}</b> <small>${text}</small>
      </li>`;
    })}
  </ol>`;
}
