// What several views are drawn with. Text always goes in as text, never as markup.

import { address, go, state } from "./state.js";
import htm from "./vendor-htm.js";
import { Component, h } from "./vendor-preact.js";
import { visible } from "./words.js";

export const html = htm.bind(h);

export const Name = ({ of }) => html`<bdi>${visible(of)}</bdi>`;

export function Link({ to, children, ...others }) {
  const follow = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return html`<a href=${address(to)} onClick=${follow} ...${others}>${children}</a>`;
}

/** While the page is busy it does nothing, but keeps the keyboard's focus, as a disabled button would not. */
export function Button({ onClick, children, ...others }) {
  return html`<button type="button" aria-disabled=${Boolean(state.busy)} onClick=${() => state.busy || onClick?.()} ...${others}>
    ${children}
  </button>`;
}

export const submitting = (action) => (event) => {
  event.preventDefault();
  action(event.target);
};

/** `of` is a list of names and values. */
export const Facts = ({ of }) => html`<dl class="facts">
  ${of.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
</dl>`;

/** A ref that scrolls its element onto a small screen when it appears. */
export const reveal = (element) => void queueMicrotask(() => element?.scrollIntoView({ block: "nearest" }));

/** Calls `draw(canvas, data)` whenever the data, the size or the theme may have changed. */
export class Canvas extends Component {
  #canvas;
  #theme = matchMedia("(prefers-color-scheme: dark)");
  #draw = () => this.#canvas?.clientWidth && this.props.draw(this.#canvas, this.props.data);
  #observer = new ResizeObserver(this.#draw);
  #hold = (canvas) => void (this.#canvas = canvas);

  componentDidMount() {
    this.#observer.observe(this.#canvas);
    this.#theme.onchange = this.#draw;
  }

  componentDidUpdate(before) {
    if (before.data !== this.props.data) this.#draw();
  }

  componentWillUnmount() {
    this.#observer.disconnect();
    this.#theme.onchange = null;
  }

  render({ draw, data, ...others }) {
    return html`<canvas ref=${this.#hold} ...${others} />`;
  }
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

/** Draws `children(secondsLeft)` anew as the seconds until the time `end` run out. */
export class Countdown extends Component {
  componentDidMount() {
    this.timer = setInterval(() => this.forceUpdate(), 250);
  }

  componentWillUnmount() {
    clearInterval(this.timer);
  }

  render({ end, children }) {
    return children(Math.max(0, (end - Date.now()) / 1000));
  }
}
