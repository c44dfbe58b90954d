// Draws the evidence behind a decision.

import { find, make, showFacts, surface } from "./dom.js";
import { signed } from "./words.js";

const REACH = 15; // the ratios at the ends of a bar
const FRAME_SECONDS = 0.01;
const WAITING = "The evidence appears here once you have spoken. Then let a friend say your words, or play your own take back.";
const UNSCORED = {
  replayed: "Nobody says a phrase exactly the same way twice. This one matches the fingerprint of an earlier recording.",
  locked: "While a client is locked, nothing is listened to. Each further failure doubles the wait.",
};
const canvas = find("#evidence canvas");
let evidence = null;

new ResizeObserver(draw).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;

export function clearWhy(note = WAITING) {
  find("#why-empty").textContent = note;
  find("#why").hidden = find("#evidence").hidden = true;
  find("#why-empty").hidden = false;
}

/** Returns whether there were any. */
export function showRatios(result) {
  clearWhy(UNSCORED[result.reason] ?? "This recording was not scored, so there is no evidence to show.");
  if (result.speaker_llr == null || result.reason in UNSCORED) return false;
  find("#why").hidden = false;
  find("#why-empty").hidden = true;
  find("#ratios").replaceChildren(
    bar("Overall", result.llr, result.threshold, `threshold ${signed(result.threshold)}`),
    bar("Voice", result.speaker_llr, result.threshold),
    bar("Words", result.phrase_llr, result.threshold),
  );
  const percent = (share) => (share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
  showFacts(find("#facts"), {
    "Reliability": result.reliability == null ? "none" : percent(result.reliability),
    "SNR": `${result.snr_db.toFixed(0)} dB`,
    "Speech": `${result.speech_seconds.toFixed(1)} s`,
  });
  return true;
}

export function showEvidence(latest) {
  evidence = latest;
  const counted = evidence.ratios.filter(Boolean);
  const share = Math.round((100 * counted.filter((ratio) => ratio > 0).length) / counted.length);
  canvas.ariaLabel = counted.length
    ? `A spectrogram. The phrase lies from ${evidence.start} to ${evidence.end} seconds, and ${share}% of its frames favour the client.`
    : "A spectrogram, in which the phrase was not found.";
  find("#evidence").hidden = false;
  draw();
}

/** A log likelihood ratio as a bar from zero. With a `caption`, the threshold is marked on it. */
function bar(name, ratio, threshold, caption) {
  const place = (value) => 50 + (50 * Math.max(-REACH, Math.min(REACH, value))) / REACH;
  const fill = make("i");
  fill.style.left = `${Math.min(50, place(ratio))}%`;
  fill.style.width = `${Math.max(Math.abs(place(ratio) - 50), 1)}%`;
  const track = make("div", { className: "track" }, fill);
  if (caption) {
    track.append(make("div", { className: "mark" }, make("span", {}, caption)));
    track.lastChild.style.left = `${place(threshold)}%`;
  }
  const tone = ratio > threshold ? "good" : ratio > 0 ? "warn" : "bad";
  return make("div", { className: "ratio", tone }, make("span", {}, name), track, make("b", {}, signed(ratio)));
}

function draw() {
  if (!evidence || !canvas.clientWidth) return;
  const { pen, width, height } = surface(canvas);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const { ratios, offset, start, end } = evidence;
  const step = width / ratios.length;
  const [picture, bottom] = [0.58 * height, height - 16];
  const axis = (picture + bottom) / 2 + 2;

  pen.save();
  pen.roundRect(0, 0, width, picture, 10);
  pen.clip();
  pen.drawImage(spectrogram(), 0, 0, width, picture);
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
function spectrogram() {
  const stops = [[14, 16, 40], [44, 44, 124], [132, 76, 190], [240, 128, 128], [255, 238, 190]];
  const frames = evidence.spectrogram;
  const image = new ImageData(frames.length, frames[0].length);
  frames.forEach((bands, x) => bands.forEach((decibels, band) => {
    const place = Math.min(decibels / 60, 0.999) * (stops.length - 1);
    const [low, high] = [stops[Math.floor(place)], stops[Math.floor(place) + 1]];
    const pixel = low.map((value, channel) => value + (high[channel] - value) * (place % 1));
    image.data.set([...pixel, 255], 4 * ((image.height - 1 - band) * image.width + x));
  }));
  const small = make("canvas", { width: image.width, height: image.height });
  small.getContext("2d").putImageData(image, 0, 0);
  return small;
}
