// Calls to the service, and what the views share.

/** `name` is the client in hand, and `take` its latest recording that counted, which stays in this tab. */
export const shared = { key: null, demo: false, name: "", prompted: false, take: null };

/** Resolves to the answer's JSON or audio. A failure has the service's `code`, or connection-lost. */
export async function call(method, path, body) {
  const headers = shared.key ? { Authorization: `Bearer ${shared.key}` } : {};
  let response, answer;
  try {
    response = await fetch(path, { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) });
    answer = await (response.headers.get("Content-Type").startsWith("audio") ? response.blob() : response.json());
  } catch {
    throw failure("connection-lost");
  }
  if (!response.ok) throw failure(answer.code, answer.detail);
  return answer;
}

export const failure = (code, message = code) => Object.assign(new Error(message), { code });
export const clientPath = (name) => `v1/clients/${encodeURIComponent(name)}`;
export const demoTake = (name) => call("GET", `demo/takes/${name}`);
