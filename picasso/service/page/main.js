// Signs in, and draws the view that the address names.

import { failure } from "./api.js";
import * as desk from "./desk.js";
import * as enrol from "./enrol.js";
import { act, cancelAll, load } from "./jobs.js";
import * as overview from "./overview.js";
import { Button, Link, html, submitting } from "./parts.js";
import { amend, signedOut, state, update, watch } from "./state.js";
import { render } from "./vendor-preact.js";
import * as verify from "./verify.js";

// Each view has a `title`, a `View` that draws it, and an `enter()` that fetches what it shows.
const VIEWS = { enrol, verify, desk, overview };
const ALLOWED = { app: Object.keys(VIEWS), desk: ["desk", "overview"] };

// A double click, or a key that is held down, acts once, however fast the first answer comes.
const once = (event) => {
  const again = event.type === "click" ? event.detail > 1 && event.target.closest("button, a") : event.repeat && event.key === "Enter";
  if (!again) return;
  event.preventDefault();
  event.stopPropagation();
};
for (const type of ["click", "keydown"]) addEventListener(type, once, true);

watch(() => render(html`<${Page} />`, document.getElementById("page")), arrive);
load("start", async (job) => {
  state.demo = (await job.get("page.json")).demo;
  state.ready = !state.demo && !state.key;
  if (!state.ready) await identify(job);
});

function signIn(form) {
  act("Signing in…", async (job) => {
    const key = form.key.value.trim();
    if (!/^pk_[!-~]+$/.test(key)) throw failure("not-a-key");
    state.key = key;
    await identify(job);
  });
}

async function identify(job) {
  const user = await job.get("v1/key").catch((error) => {
    state.ready ||= error.code === "bad-key";
    throw error;
  });
  Object.assign(state, { ready: true, user });
  arrive();
  update({ key: state.key });
}

function signOut() {
  cancelAll();
  amend({ view: "" });
  update(signedOut(), "h1");
  document.title = "Picasso";
}

function arrive() {
  if (!state.user) return;
  const allowed = ALLOWED[state.user.role];
  if (!allowed.includes(state.place.view)) amend({ view: allowed[0] });
  const found = state.place.view === "desk" ? state.found : null;
  Object.assign(state, { verifying: null, found, client: null, overview: null });
  cancelAll();
  document.title = `${VIEWS[state.place.view].title} · Picasso`;
  update({}, "h1");
  VIEWS[state.place.view].enter();
}

function Page() {
  const { user, place, demo, ready, busy } = state;
  const View = user ? VIEWS[place.view].View : ready && SignIn;
  // The person in hand goes along to the views that act on someone who is enrolled.
  const name = place.view === "enrol" && state.enrolment?.step.state !== "done" ? null : place.name;
  const to = (view) => (["verify", "desk"].includes(view) ? { view, name } : { view });
  return html`
    <div class="progress" hidden=${!busy || Boolean(state.microphone)} role="progressbar" aria-label=${busy}></div>
    <header>
      <span class="brand"><img src="icon.svg" alt="" width="28" height="28" />Picasso</span>
      ${user && html`<nav aria-label="Views">
        ${ALLOWED[user.role].map((view) => html`
          <${Link} to=${to(view)} aria-current=${view === place.view ? "page" : null}>${VIEWS[view].title}<//>`)}
      </nav>`}
      ${user && !demo && html`<span class="user"><bdi>${user.label}</bdi><button type="button" onClick=${signOut}>Sign out</button></span>`}
    </header>
    <main>
      ${state.problem && html`<${Problem} ...${state.problem} />`}
      ${View && html`<${View} />`}
    </main>
    ${demo && html`<footer>This is a demo on your own machine. Its store is erased when it stops.</footer>`}`;
}

function Problem({ text, label, way }) {
  const close = () => update({ problem: null }, "h1");
  const follow = () => {
    close();
    way();
  };
  return html`<div id="problem" class="problem" tabindex="-1" onKeyDown=${({ key }) => key === "Escape" && close()}>
    <p role="alert">${text}</p>
    ${way && html`<button type="button" onClick=${follow}>${label}</button>`}
    <button type="button" onClick=${close}>Dismiss</button>
  </div>`;
}

function SignIn() {
  return html`<section class="view single">
    <form class="card" noValidate onSubmit=${submitting(signIn)}>
      <h1 tabindex="-1">Sign in with a key</h1>
      <p class="lead">An app key can enrol and verify. A desk key can look clients up and unlock them.</p>
      <label class="field">Key <input name="key" type="password" autocomplete="off" placeholder="pk_…" /></label>
      <${Button} type="submit" class="primary">Sign in<//>
      <p class="hint">Make one with <code>picasso keys create</code>. It is forgotten when you sign out or close this tab.</p>
    </form>
  </section>`;
}
