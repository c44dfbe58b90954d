// What enrolling and verifying share: the prompt, the microphone button with its level meter, and uploads.

import { find, make, surface } from "./dom.js";
import { listen } from "./recorder.js";

const BAR_PIXELS = 7;

export class Stage {
  #listening = null;
  #levels = [];

  /** `onSpeak()` is called when the button is pressed, and `onFiles(files)` when recordings are chosen. */
  constructor(view, { onSpeak, onFiles, multiple = false }) {
    this.root = find(".stage", view);
    this.root.append(find("#stage").content.cloneNode(true));
    this.button = find("button", this.root);
    this.button.onclick = () => (this.#listening ? this.stop() : onSpeak());

    const input = make("input", { type: "file", hidden: true, multiple });
    input.onchange = () => {
      const files = [...input.files];
      input.value = "";
      if (files.length) onFiles(files);
    };
    this.upload = () => input.click();
    const label = multiple ? "Upload recordings" : "Upload a recording";
    find(".upload", view).append(input, make("button", { type: "button", onclick: this.upload }, label));

    new ResizeObserver(() => this.#draw()).observe(this.root);
    this.#rest();
  }

  /** Shows the digits to say, or else these words. */
  ask(digits, words) {
    const prompt = find(".prompt", this.root);
    prompt.textContent = digits ?? words;
    prompt.classList.toggle("digits", Boolean(digits));
  }

  /** Streams the microphone to the session that `open()` resolves to, until it is over or stopped. */
  async listen(open, onAnswer) {
    const { signal } = (this.#listening = new AbortController());
    this.#show("Stop listening", "Waiting for the microphone…");
    try {
      await listen({
        ...(await open()),
        signal,
        onAnswer,
        onListening: () => this.#show("Stop listening", "Listening. It stops when you do."),
        onLevel: (level) => this.#meter(level),
      });
    } finally {
      if (this.#listening?.signal === signal) this.stop();
    }
  }

  stop() {
    this.#listening?.abort();
    this.#listening = null;
    this.#rest();
  }

  #rest() {
    this.#show("Speak", "Press the button, then speak.");
    this.#levels = [];
    this.#draw();
  }

  #show(label, state) {
    this.root.classList.toggle("live", Boolean(this.#listening));
    this.button.ariaLabel = label;
    find(".state", this.root).textContent = state;
  }

  #meter(level) {
    if (!this.#listening) return;
    this.#levels = [level, ...this.#levels.slice(0, 200)];
    this.#draw();
  }

  /** The newest level is beside the button, and older ones move outwards. */
  #draw() {
    const canvas = find("canvas", this.root);
    const { pen, width, height } = surface(canvas);
    Object.assign(pen, { strokeStyle: getComputedStyle(canvas).color, lineWidth: 3, lineCap: "round" });
    for (let bar = 0, x = 62; x < width / 2; bar++, x += BAR_PIXELS) {
      const half = 0.1 + (this.#levels[2 * bar] ?? 0) ** 1.5 * (height / 2 - 3);
      for (const side of [-1, 1]) {
        pen.moveTo(width / 2 + side * x, height / 2 - half);
        pen.lineTo(width / 2 + side * x, height / 2 + half);
      }
    }
    pen.stroke();
  }
}
