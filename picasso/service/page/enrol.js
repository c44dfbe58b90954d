// Enrols a password or the digits, take by take.

import { call, demoTake, shared } from "./api.js";
import { find, make } from "./dom.js";
import { guarded } from "./problems.js";
import { Stage } from "./stage.js";
import { STRENGTH, label, sentence } from "./words.js";

const view = find("#view-enrol");
const form = find("#enrol-form");
const stage = new Stage(view, { onSpeak: speak, onFiles: (files) => send(async () => files), multiple: true });
const ways = { restart: reset, upload: stage.upload, replace: () => start(true) };
let enrolment = null;

form.onsubmit = (event) => {
  event.preventDefault();
  start(false);
};
find("#enrol-demo").onclick = () => send(() => Promise.all([1, 2, 3].map((n) => demoTake(`client-${n}`))));
find("#enrol-restart").onclick = find("#enrol-again").onclick = reset;

export const leave = () => stage.stop();

function start(replace) {
  guarded(async () => {
    const [name, mode] = [form.client.value.trim(), form.mode.value];
    enrolment = { ...(await call("POST", "v1/enrolments", { name, mode, replace })), name, good: 0 };
    find("#enrol-demo").hidden = !shared.demo || mode !== "password";
    showPart("#enrol-takes");
    ask(enrolment);
    stage.button.focus();
  }, ways);
}

function speak() {
  guarded(() => stage.listen(() => ({ enrolment: enrolment.id, token: enrolment.token }), heard), ways);
}

function send(recordings) {
  stage.stop();
  guarded(async () => {
    for (const audio of await recordings()) {
      if (enrolment) heard(await call("POST", `v1/enrolments/${enrolment.id}/takes`, audio), audio);
    }
  }, ways);
}

function heard(step, audio) {
  if (!enrolment) return;
  const [tone, title, text] = step.reason
    ? ["warn", "Once more", sentence(step.advice ?? label(step.reason))]
    : ["good", `Take ${++enrolment.good}`, "Clear and complete."];
  find("#enrol-log").hidden = false;
  find(".log", view).append(make("li", { tone }, make("b", {}, title), " ", text));
  if (step.state === "done") finish(step, audio);
  else ask(step);
}

function ask({ takes_needed: needed, prompt }) {
  const count = `${needed} ${needed === 1 ? "take" : "takes"} to go.`;
  find("#enrol-count").textContent = `${count} ${prompt ? "Read the digits aloud." : "Say the same words each time."}`;
  stage.ask(prompt, enrolment.good ? "Say your password again" : "Say your password");
}

function finish({ strength, advice }, audio) {
  Object.assign(shared, { name: enrolment.name, prompted: Boolean(enrolment.prompt), take: audio });
  const [title, usual] = STRENGTH[strength] ?? ["", "Each attempt will ask for a new string of digits."];
  const done = showPart("#enrol-done");
  find("h2", done).textContent = "Enrolled";
  find(".verdict p", done).textContent = `Picasso now knows the voice of ${enrolment.name}.`;
  Object.assign(find("#strength"), { hidden: !strength }).dataset.strength = strength;
  find("#strength b").textContent = title;
  find("#enrol-advice").textContent = advice ? sentence(advice) : usual;
  find("h2", done).focus();
  enrolment = null;
}

function reset() {
  stage.stop();
  enrolment = null;
  find("#enrol-log").hidden = true;
  find(".log", view).replaceChildren();
  showPart("#enrol-form");
  form.client.focus();
}

function showPart(shown) {
  for (const part of ["#enrol-form", "#enrol-takes", "#enrol-done"]) find(part).hidden = part !== shown;
  return find(shown);
}
