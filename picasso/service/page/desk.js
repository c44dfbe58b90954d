// The help desk: finds a client, shows its history and lock, and unlocks it.

import { call, clientPath, shared } from "./api.js";
import { find, make, showFacts } from "./dom.js";
import { guarded } from "./problems.js";
import { duration, label, signed } from "./words.js";

const SHOWN = 50;
const OUTCOMES = { accept: ["good", "Accepted"], reject: ["bad", "Rejected"], repeat: ["warn", "Asked again"] };
const KINDS = { enrolment: "Enrolled", update: "Updated", lock: "Locked", unlock: "Unlocked", deletion: "Deleted" };
const search = find("#search");
const panel = find("#client");
let chosen = null;

search.oninput = () => guarded(list);
find("#unlock").onclick = () => guarded(async () => {
  await call("POST", `${clientPath(chosen)}/unlock`);
  await choose(chosen);
  find("h2", panel).focus();
});

export function enter() {
  guarded(async () => {
    const names = await list();
    const name = [shared.name, chosen].find((each) => names.includes(each));
    if (name) await choose(name);
  });
}

async function list() {
  const part = search.value;
  const found = await call("GET", `v1/clients?search=${encodeURIComponent(part.trim())}&limit=${SHOWN + 1}`);
  if (part !== search.value) return []; // a later search is on its way
  const names = found.slice(0, SHOWN).map((client) => client.name);
  const open = (name) => guarded(async () => {
    await choose(name);
    find("h2", panel).focus();
  });
  const rows = names.map((name) => make("li", {}, make("button", { type: "button", onclick: () => open(name) }, name)));
  find("#clients").replaceChildren(...rows);
  const count = `${names.length || "No"} ${names.length === 1 ? "client" : "clients"}`;
  find("#found").textContent = found.length > SHOWN ? `The first ${count}. Type more to narrow them.` : `${count} found.`;
  markChosen();
  return names;
}

async function choose(name) {
  const path = clientPath(name);
  const [client, history] = await Promise.all([call("GET", path), call("GET", `${path}/history?limit=100`)]);
  chosen = name;
  markChosen();
  panel.hidden = false;
  find("#client-empty").hidden = true;
  find("h2", panel).textContent = client.name;
  const lock = find("#lock");
  [lock.dataset.tone, lock.textContent] = client.retry_after
    ? ["bad", `Locked for ${duration(client.retry_after)}`]
    : ["good", "Not locked"];
  find("#unlock").hidden = !client.failures && !client.retry_after;
  find("#unlock").textContent = client.retry_after ? "Unlock" : "Clear failures";
  showFacts(find(".facts", panel), {
    "Says": client.mode === "password" ? "Password" : "Digits",
    "Enrolled": new Date(client.created).toLocaleDateString([], { dateStyle: "medium" }),
    "Failures": String(client.failures),
  });
  find("tbody", panel).replaceChildren(...history.reverse().map(row));
}

function markChosen() {
  for (const button of find("#clients").querySelectorAll("button")) {
    button.ariaCurrent = button.textContent === chosen ? "true" : null;
  }
}

function row(event) {
  const [tone, title] = OUTCOMES[event.decision] ?? [null, KINDS[event.kind] ?? label(event.kind)];
  const reason = event.reason && event.reason !== "match" ? ` ${event.reason.replaceAll("-", " ")}` : "";
  const format = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  const cells = [
    [new Date(event.time).toLocaleString([], format)],
    [make("b", { tone }, title), reason],
    [event.key ?? ""],
    [signed(event.llr)],
  ];
  return make("tr", {}, ...cells.map((content) => make("td", {}, ...content)));
}
