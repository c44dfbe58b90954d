// Signs in, and shows the view that the address names.

import { call, failure, shared } from "./api.js";
import * as desk from "./desk.js";
import { find } from "./dom.js";
import * as enrol from "./enrol.js";
import { clearProblem, guarded } from "./problems.js";
import * as verify from "./verify.js";

const VIEWS = { enrol, verify, desk, key: {} };
const form = find("#view-key form");
let allowed = ["key"];
let current = null;

form.onsubmit = (event) => {
  event.preventDefault();
  guarded(async () => {
    shared.key = form.key.value.trim();
    if (!/^pk_[!-~]+$/.test(shared.key)) throw failure("not-a-key", "that is not a key; keys start with pk_");
    await signIn();
    form.reset();
  });
};
addEventListener("hashchange", show);

guarded(async () => {
  shared.demo = (await call("GET", "page.json")).demo;
  find("#demo-note").hidden = !shared.demo;
  if (shared.demo) await signIn();
  else show();
});

async function signIn() {
  const { role } = await call("GET", "v1/key");
  allowed = role === "app" ? ["enrol", "verify", "desk", "key"] : ["desk", "key"];
  if (location.hash === "#key") history.replaceState(null, "", location.pathname);
  show();
}

function show() {
  const name = allowed.find((each) => location.hash === `#${each}`) ?? allowed[0];
  VIEWS[current]?.leave?.();
  clearProblem();
  for (const each in VIEWS) find(`#view-${each}`).hidden = each !== name;
  find("nav").hidden = allowed.length < 3;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const heading = find(`#view-${name} h1`);
  document.title = `${heading.textContent} · Picasso`;
  if (current) heading.focus();
  current = name;
  VIEWS[name].enter?.();
}
