// Small helpers for the views. Text always goes in as text, never as markup.

export const find = (selector, within = document) => within.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const { tone, ...others } = properties;
  const element = Object.assign(document.createElement(tag), others);
  if (tone) element.dataset.tone = tone;
  element.append(...children);
  return element;
}

/** Fills a <dl> from an object of names and values. */
export function showFacts(list, facts) {
  const rows = Object.entries(facts).map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value)));
  list.replaceChildren(...rows);
}

/** A canvas's context, cleared, sharp on any screen, and measured in CSS pixels. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}
