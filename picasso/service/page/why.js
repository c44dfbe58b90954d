// Draws the evidence behind a decision.

import { Canvas, Facts, html, surface } from "./parts.js";
import { signed } from "./words.js";

const REACH = 15; // the ratios at the ends of a bar
const FRAME_SECONDS = 0.01;
const WAITING = "The evidence appears here once you have spoken. Then let a friend say your words, or play your own take back.";
const UNSCORED = {
  replayed: "Nobody says a phrase exactly the same way twice. This one matches the fingerprint of an earlier recording.",
  locked: "While a client is locked, nobody is accepted. Each further failure doubles the wait.",
};

export function Why({ result, evidence }) {
  const note = !result ? WAITING
    : UNSCORED[result.reason] ?? (result.speaker_llr == null && "This recording was not scored, so there is no evidence to show.");
  return html`<aside class="card">
    <h2>Why</h2>
    ${note ? html`<p class="empty">${note}</p>` : html`<${Ratios} ...${result} />`}
    ${!note && evidence && html`<${Frames} evidence=${evidence} />`}
    ${!note && html`<p class="hint">A caller would learn only accept, reject, or why to repeat. This panel needs the application’s key.</p>`}
  </aside>`;
}

function Ratios({ llr, speaker_llr: voice, phrase_llr: words, threshold, reliability, snr_db: snr, speech_seconds: seconds }) {
  const percent = (share) => (share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
  return html`
    <div id="ratios">
      <${Bar} name="Overall" ratio=${llr} threshold=${threshold} marked />
      <${Bar} name="Voice" ratio=${voice} threshold=${threshold} />
      <${Bar} name="Words" ratio=${words} threshold=${threshold} />
    </div>
    <p class="hint">Above 0, the recording speaks for the client. Each 2.3 makes the odds ten times better.</p>
    <${Facts} of=${[
      ["Reliability", html`${reliability == null ? "none" : percent(reliability)}<small>the chance that this decision is right</small>`],
      ["SNR", html`${snr.toFixed(0)} dB<small>the voice above the noise; 20 or more is good</small>`],
      ["Speech", html`${seconds.toFixed(1)} s<small>that was heard; more is safer</small>`],
    ]} />`;
}

/** A log likelihood ratio as a bar from zero. */
function Bar({ name, ratio, threshold, marked }) {
  const place = (value) => 50 + (50 * Math.max(-REACH, Math.min(REACH, value))) / REACH;
  const fill = { left: `${Math.min(50, place(ratio))}%`, width: `${Math.max(Math.abs(place(ratio) - 50), 1)}%` };
  return html`<div class="ratio" data-tone=${ratio > threshold ? "good" : ratio > 0 ? "warn" : "bad"}>
    <span>${name}</span>
    <div class="track">
      <i style=${fill} />
      ${marked && html`<div class="mark" style=${{ left: `${place(threshold)}%` }}><span>threshold ${signed(threshold)}</span></div>`}
    </div>
    <b>${signed(ratio)}</b>
  </div>`;
}

function Frames({ evidence }) {
  const counted = evidence.ratios.filter(Boolean);
  const share = Math.round((100 * counted.filter((ratio) => ratio > 0).length) / counted.length);
  const description = counted.length
    ? `A spectrogram. The phrase lies from ${evidence.start} to ${evidence.end} seconds, and ${share}% of its frames favour the client.`
    : "A spectrogram, in which the phrase was not found.";
  return html`<figure id="evidence">
    <${Canvas} role="img" aria-label=${description} draw=${draw} data=${evidence} />
    <figcaption>The spectrogram, with the phrase between the lines. Below it, each 10\u00a0ms counts${" "}
      <span class="for">for</span> or <span class="against">against</span> the client’s voice.</figcaption>
  </figure>`;
}

function draw(canvas, evidence) {
  const { pen, width, height } = surface(canvas);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const { ratios, offset, start, end } = evidence;
  const step = width / ratios.length;
  const [picture, bottom] = [0.58 * height, height - 16];
  const axis = (picture + bottom) / 2 + 2;

  pen.save();
  pen.roundRect(0, 0, width, picture, 10);
  pen.clip();
  pen.drawImage(spectrogram(evidence.spectrogram), 0, 0, width, picture);
  pen.restore();

  const scale = (bottom - axis) / Math.max(...ratios.map(Math.abs), 1);
  pen.fillStyle = colour("line");
  pen.fillRect(0, axis, width, 1);
  ratios.forEach((ratio, frame) => {
    pen.fillStyle = colour(ratio > 0 ? "good" : "bad");
    pen.fillRect(frame * step, axis, Math.max(step - 1, step / 2), -ratio * scale);
  });

  Object.assign(pen, { fillStyle: colour("soft"), font: "11px system-ui, sans-serif", textAlign: "center" });
  for (const time of start == null ? [] : [start, end]) {
    const x = ((time - offset) / FRAME_SECONDS) * step;
    pen.fillRect(x - 0.5, 0, 1, bottom);
    pen.fillText(`${time.toFixed(2)} s`, Math.max(18, Math.min(width - 18, x)), height - 3);
  }
}

/** One pixel for each frame and band, from night blue through violet to pale gold. */
function spectrogram(frames) {
  const stops = [[14, 16, 40], [44, 44, 124], [132, 76, 190], [240, 128, 128], [255, 238, 190]];
  const image = new ImageData(frames.length, frames[0].length);
  frames.forEach((bands, x) => bands.forEach((decibels, band) => {
    const place = Math.min(decibels / 60, 0.999) * (stops.length - 1);
    const [low, high] = [stops[Math.floor(place)], stops[Math.floor(place) + 1]];
    const pixel = low.map((value, channel) => value + (high[channel] - value) * (place % 1));
    image.data.set([...pixel, 255], 4 * ((image.height - 1 - band) * image.width + x));
  }));
  const small = new OffscreenCanvas(image.width, image.height);
  small.getContext("2d").putImageData(image, 0, 0);
  return small;
}
