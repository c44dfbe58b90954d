// The help desk: finds a client, shows its history and lock, and unlocks it.
//
// `state.found` is { search, items, next }, and `state.client` the chosen one with its `history` of { items, next }.

import { clientPath, withQuery } from "./api.js";
import { act, load } from "./jobs.js";
import { Button, Countdown, Facts, Link, Name, html, submitting } from "./parts.js";
import { amend, go, state, update } from "./state.js";
import { counted, duration, label, signed } from "./words.js";

export const title = "Help desk";

const PAGE = 50;
const TYPING_MILLISECONDS = 150;
const OUTCOMES = { accept: ["good", "Accepted"], reject: ["bad", "Rejected"], repeat: ["warn", "Asked again"] };
const KINDS = {
  enrolment: "Enrolled",
  import: "Imported",
  unanswered: "Not answered",
  update: "Updated",
  lock: "Locked",
  unlock: "Unlocked",
  evidence: "Evidence shown",
  data: "Data handed over",
  move: "Moved to a new model",
  deletion: "Deleted",
};
const typed = () => (state.place.search ?? "").trim();
const placeOf = (name) => ({ view: "desk", search: state.place.search, name });
const joined = (first, second) => ({ ...first, items: [...first.items, ...second.items], next: second.next });

export function enter() {
  if (state.found?.search !== typed()) update({ found: null });
  // The list stays as far as it was read while one client after another is opened.
  if (!state.found || !state.place.name) load("list", find);
  if (state.place.name) load("client", (job) => open(job, state.place.name));
}

async function find(job) {
  const search = typed();
  update({ found: { search, ...(await job.list(withQuery("v1/clients", { search, limit: PAGE }))) } });
}

function search({ target }) {
  amend({ ...state.place, search: target.value });
  update();
  load("list", (job) => job.pause(TYPING_MILLISECONDS).then(() => find(job)));
}

/** Enter opens the only match, or the name exactly as it was typed. */
function openMatch() {
  load("list", async (job) => {
    await find(job);
    const { items } = state.found;
    const match = items.length === 1 ? items[0] : items.find(({ name }) => name === typed().normalize());
    if (match) go(placeOf(match.name));
    else update({}, ".clients a");
  });
}

function findMore() {
  load("list", async (job) => {
    const { found } = state;
    update({ found: joined(found, await job.list(found.next)) }, `.clients li:nth-child(${found.items.length + 1}) a`);
  });
}

async function open(job, name) {
  const [client, history] = await Promise.all([
    job.get(clientPath(name)).catch((error) => {
      if (error.code !== "unknown-client") throw error;
      return { name, unknown: true };
    }),
    job.list(withQuery("v1/history", { name, limit: PAGE })).catch((error) => {
      if (error.code !== "unknown-client") throw error;
      return { items: [] };
    }),
  ]);
  const typing = document.activeElement.matches("input");
  update({ client: { ...client, history, lockEnd: Date.now() + 1000 * client.retry_after } }, !typing && "#client h2");
}

function unlock(name) {
  let done;
  act("Unlocking…", async (job) => {
    done ??= await job.post(clientPath(name, "/unlock"));
    await open(job, name);
  });
}

function readOlder() {
  act("Reading older events…", async (job) => {
    const { client } = state;
    update({ client: { ...client, history: joined(client.history, await job.list(client.history.next)) } });
  });
}

export function View() {
  const { place, client, found } = state;
  return html`<section class="view desk">
    <div class="card">
      <h1 tabindex="-1">Help desk</h1>
      <form role="search" onSubmit=${submitting(openMatch)}>
        <label class="field">Find a client
          <input type="search" value=${place.search ?? ""} onInput=${search} placeholder="Part of a name"
            autocomplete="off" autocapitalize="none" spellcheck=${false} />
        </label>
      </form>
      ${found?.search === typed() && html`<${Matches} ...${found} />`}
      <p class="hint" id="found" role="status">${found?.search === typed() ? tally(found) : "Searching…"}</p>
    </div>
    <div class="card" id="client">
      ${client ? html`<${Client} ...${client} />` : html`<p class="empty">
        ${place.name ? html`Opening <${Name} of=${place.name} />…` : "Choose a client to see their history and lock."}
      </p>`}
    </div>
  </section>`;
}

function tally({ items, next }) {
  return next ? `The first ${counted(items.length, "client")}.` : `${items.length ? counted(items.length, "client") : "No clients"} found.`;
}

const Matches = ({ items, next }) => html`<ul class="clients">
  ${items.map(({ name }) => html`<li key=${name}>
    <${Link} to=${placeOf(name)} aria-current=${name === state.place.name ? "true" : null}><${Name} of=${name} /><//>
  </li>`)}
  ${next && html`<li><button type="button" onClick=${findMore}>Show more clients</button></li>`}
</ul>`;

function Client({ name, unknown, mode, created, failures, lockEnd, history }) {
  const lock = (left) => html`
    <span class="badge" id="lock" role="timer" data-tone=${left || unknown ? "bad" : "good"}>
      ${unknown ? "Not enrolled" : left ? `Locked for ${duration(left)}` : "Not locked"}
    </span>
    ${(left > 0 || failures > 0) && html`<${Button} class="primary" onClick=${() => unlock(name)}>${left ? "Unlock" : "Clear failures"}<//>`}`;
  return html`
    <div class="client-head"><h2 tabindex="-1"><${Name} of=${name} /></h2><${Countdown} end=${lockEnd}>${lock}<//></div>
    ${!unknown && html`<${Facts} of=${[
      ["Says", mode === "password" ? "A password" : "Digits"],
      ["Enrolled", new Date(created).toLocaleDateString([], { dateStyle: "medium" })],
      ["Failures", failures ? `${failures} in a row` : "None"],
    ]} />`}
    <table>
      <caption>History, newest first</caption>
      <thead><tr><th scope="col">When</th><th scope="col">What</th><th scope="col">Ratio</th></tr></thead>
      <tbody>${history.items.map(Event)}</tbody>
    </table>
    <div class="more">
      <span class="hint" role="status">${history.next ? "The newest" : "All"} ${counted(history.items.length, "event")}.</span>
      ${history.next && html`<${Button} onClick=${readOlder}>Show older events<//>`}
    </div>`;
}

function Event(event) {
  const [tone, heading] = OUTCOMES[event.decision] ?? [null, KINDS[event.kind] ?? label(event.kind)];
  const reason = event.reason && event.reason !== "match" ? ` ${event.reason.replaceAll("-", " ")}` : "";
  const details = ["key", "line", "reference", "consent"].filter((name) => event[name]).map((name) => `${name} ${event[name]}`);
  if (event.likeness != null) details.push(`likeness to the old voice ${signed(event.likeness)}`);
  return html`<tr>
    <td>${new Date(event.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}</td>
    <td><b data-tone=${tone}>${heading}</b>${reason}<small>${details.join(" · ")}</small></td>
    <td>${signed(event.llr)}</td>
  </tr>`;
}
