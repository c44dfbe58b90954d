// Whatever waits for the service is a job. Leaving a place cancels its jobs, so no late answer is drawn.

import { Job } from "./api.js";
import { explain } from "./problems.js";
import { state, update } from "./state.js";

const running = new Map();

/**
 * Does what the visitor asked for, and shows `doing` meanwhile. It is ignored while the page is busy.
 * `ways` may hold the functions `restart`, `upload`, `replace` and `retry`, to offer after a failure.
 */
export async function act(doing, work, ways = {}) {
  if (state.busy) return;
  update({ busy: doing, problem: null });
  const retry = () => act(doing, work, ways);
  await run("action", work, { retry, ...ways }, { busy: null, microphone: null });
}

/** Fetches something to show. The next job of the same name takes its place. */
export function load(name, work, ways = {}) {
  const retry = () => load(name, work, ways);
  return run(name, work, { retry, ...ways }, {});
}

/** Stops whatever was under way, and draws the state. */
export function cancelAll() {
  for (const job of running.values()) job.cancel();
  running.clear();
  update({ busy: null, microphone: null, problem: null });
}

async function run(name, work, ways, afterwards) {
  running.get(name)?.cancel();
  const job = new Job();
  running.set(name, job);
  try {
    await work(job);
    if (!job.signal.aborted) update(afterwards);
  } catch (error) {
    if (job.signal.aborted) return;
    if (typeof error.code !== "string") reportError(error);
    const problem = explain(error, ways);
    // A second Enter must not replace a voiceprint.
    update({ ...afterwards, problem }, problem.way && !problem.grave ? "#problem button" : "#problem");
  }
}
