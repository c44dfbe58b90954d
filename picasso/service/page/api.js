// Calls to the service. Each belongs to a job, and a job that was cancelled never gets its answer.

import { state } from "./state.js";

export const failure = (code) => Object.assign(new Error(code), { code });

export const withQuery = (path, query) => `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

/** The name goes in the query, since a path cannot hold a name such as "..". */
export const clientPath = (name, part = "", query = {}) => withQuery(`v1/clients/-${part}`, { name, ...query });

export class Job {
  #controller = new AbortController();
  signal = this.#controller.signal;

  cancel = () => this.#controller.abort();
  get = async (path) => (await this.#call("GET", path)).answer;
  post = async (path, body) => (await this.#call("POST", path, body)).answer;

  /** One page of a list, and the path of the next page or null. */
  async list(path) {
    const { answer, headers } = await this.#call("GET", path);
    const query = headers.get("Link")?.match(/<[^?>]*(\?[^>]*)>; *rel="next"/)?.[1];
    return { items: answer, next: query ? path.split("?")[0] + query : null };
  }

  async pause(milliseconds) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    this.signal.throwIfAborted();
  }

  /** A failure has the service's `code`, or connection-lost. */
  async #call(method, path, content) {
    const headers = state.key ? { Authorization: `Bearer ${state.key}` } : {};
    const body = content instanceof Blob ? content : JSON.stringify(content);
    let response, answer;
    try {
      response = await fetch(path, { method, headers, body, signal: this.signal });
      answer = await (response.headers.get("Content-Type").startsWith("audio") ? response.blob() : response.json());
    } catch {
      // A proxy's own refusal is not JSON.
      throw failure(response?.status === 413 ? "too-large" : "connection-lost");
    } finally {
      this.signal.throwIfAborted();
    }
    if (!response.ok) throw failure(answer.code);
    return { answer, headers: response.headers };
  }
}
