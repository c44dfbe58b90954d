// How attempts went, by week and by line. The service computes it; this only draws.

import { withQuery } from "./api.js";
import { load } from "./jobs.js";
import { Link, html } from "./parts.js";
import { state, update } from "./state.js";
import { counted, label, signed } from "./words.js";

export const title = "Overview";

const PERIODS = ["5", "9", "13"]; // in weeks, with the present one
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [220, 112, 34, 8, 92];
const FEW_ATTEMPTS = 30;
const isThin = (week) => week.attempts < FEW_ATTEMPTS;
const period = () => (PERIODS.includes(state.place.weeks) ? state.place.weeks : PERIODS[0]);
const percent = (share) => `${+(100 * share).toFixed(1)}%`;
const day = (date) => new Date(date).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

export function enter() {
  load("overview", async (job) => update({ overview: await job.get(withQuery("v1/overview", { weeks: period() })) }));
}

export function View() {
  const { overview } = state;
  const moved = overview?.lines.filter((line) => line.moves.length) ?? [];
  return html`<section class="overview">
    <div class="card">
      <div class="client-head">
        <h1 tabindex="-1">Overview</h1>
        <nav aria-label="Period">
          ${PERIODS.map((each) => html`
            <${Link} to=${{ view: "overview", weeks: each }} aria-current=${each === period() ? "true" : null}>${each} weeks<//>`)}
        </nav>
      </div>
      <p class="lead" role="status">
        ${!overview ? "Reading the history…"
          : !overview.lines.length ? "There were no attempts in these weeks."
          : moved.length ? `Moved beyond chance: ${moved.map((line) => line.title).join(", ")}.`
          : "No line has moved beyond chance."}
      </p>
      ${overview?.lines.length > 0 && html`<p class="hint">
        A box holds the middle half of the ratios, and its stem the middle 80%. A week with fewer than ${FEW_ATTEMPTS} attempts is faint, and may lie off the scale.
        ${overview.sampled && html` Of a busy day, only the last attempts are read here; <code>picasso history --report</code> reads them all.`}
      </p>`}
    </div>
    ${overview?.lines.map((line) => html`<${Line} line=${line} reasons=${overview.reasons} ranges=${ranges(overview)} />`)}
  </section>`;
}

/** Every line is drawn to the same scales, so that they can be compared. A thin week does not stretch them. */
function ranges({ lines }) {
  const known = lines.flatMap((line) => line.weeks).filter((week) => week.attempts);
  const all = known.every(isThin) ? known : known.filter((week) => !isThin(week));
  const upTo = (values) => [0, Math.max(0.02, Math.ceil(50 * Math.max(...values)) / 50)];
  const ratios = all.flatMap((week) => week.llr ?? []);
  return {
    accepted: [Math.min(0.9, Math.floor(10 * Math.min(...all.map((week) => week.accepted))) / 10), 1],
    repeats: upTo(all.map((week) => Object.values(week.repeats).reduce((sum, share) => sum + share, 0))),
    locks: upTo(all.map((week) => week.locks)),
    llr: [Math.floor(Math.min(0, ...ratios)), Math.ceil(Math.max(5, ...ratios))],
  };
}

function Line({ line, reasons, ranges }) {
  return html`<article class="card line" aria-label=${line.title}>
    <div class="client-head">
      <h2><bdi>${line.title}</bdi></h2>
      ${line.moves.length > 0 && html`<span class="badge" data-tone="bad">Moved</span>`}
      <span class="hint">${counted(line.attempts, "attempt")} by ${counted(line.clients, "client")}</span>
    </div>
    ${line.moves.length > 0 && html`<ul class="verdict" data-tone="bad">${line.moves.map((move) => html`<li>${move.text}</li>`)}</ul>`}
    <div class="charts">
      ${Object.keys(CHARTS).map((measure) => html`<${Chart} measure=${measure} line=${line} reasons=${reasons} range=${ranges[measure]} />`)}
    </div>
    <ul class="legend" aria-label="Reasons to repeat">
      ${reasons.map((reason, index) => html`<li><i class="reason-${index}" />${label(reason)}</li>`)}
    </ul>
  </article>`;
}

// Each of these draws one week's value. `x` is the week's middle, and `y(value)` a value's height.

const Dot = ({ value, x, y }) => html`<circle cx=${x} cy=${y(value)} r="2.5" />`;

function Stack({ value: shares, reasons, x, y, width }) {
  let top = 0;
  return reasons.map((reason, index) => {
    const [low, high] = [y(top), y((top += shares[reason] ?? 0))];
    return html`<rect class="reason-${index}" x=${x - width / 2} y=${high} width=${width} height=${low - high} />`;
  });
}

function Box({ value: percentiles, x, y, width }) {
  const [lowest, low, middle, high, highest] = percentiles.map(y);
  return html`
    <path d="M${x} ${lowest}V${highest}" />
    <rect class="box" x=${x - width / 2} y=${high} width=${width} height=${low - high} />
    <path d="M${x - width / 2} ${middle}h${width}" />`;
}

const byReason = (shares) => Object.entries(shares).map(([reason, share]) => `${percent(share)} ${reason}`).join(", ") || "none";
const CHARTS = {
  accepted: { heading: "Accepted", Mark: Dot, tick: percent, describe: percent },
  repeats: { heading: "Repeats per attempt", Mark: Stack, tick: percent, describe: byReason },
  locks: { heading: "Locks per attempt", Mark: Dot, tick: percent, describe: percent },
  llr: { heading: "Spread of the ratio", Mark: Box, tick: String, describe: (percentiles) => `median ${signed(percentiles[2])}` },
};

/** One measure of one line, by week. The weeks since it moved are shaded. */
function Chart({ measure, line: { weeks, moves }, reasons, range: [low, high] }) {
  const { heading, Mark, tick, describe } = CHARTS[measure];
  const step = (WIDTH - LEFT) / weeks.length;
  const x = (week) => LEFT + step * (weeks.indexOf(week) + 0.5);
  const y = (value) => BOTTOM - (BOTTOM - TOP) * Math.max(0, Math.min(1, (value - low) / (high - low)));
  const known = weeks.filter((week) => week.attempts && week[measure] != null);
  const joined = Mark === Dot ? known.filter((week) => !isThin(week)) : [];
  const move = moves.find((each) => each.measure === measure);
  const from = move && x(weeks.find((week) => week.start === move.since)) - step / 2;
  const texts = known.map((week) => `${day(week.start)}: ${describe(week[measure])}, in ${counted(week.attempts, "attempt")}.`);
  return html`<figure>
    <figcaption>${heading}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${heading}, by week. ${texts.join(" ")}">
      ${move && html`<rect class="moved" x=${from} y=${TOP} width=${WIDTH - from} height=${BOTTOM - TOP} />`}
      ${[low, (low + high) / 2, high].map((value) => html`
        <path class="grid" d="M${LEFT} ${y(value)}H${WIDTH}" />
        <text x=${LEFT - 5} y=${y(value) + 3} text-anchor="end">${tick(value)}</text>`)}
      <text x=${LEFT} y=${HEIGHT - 5}>${day(weeks[0].start)}</text>
      ${weeks.length > 1 && html`<text x=${WIDTH} y=${HEIGHT - 5} text-anchor="end">${day(weeks.at(-1).start)}</text>`}
      <polyline points=${joined.map((week) => `${x(week)},${y(week[measure])}`).join(" ")} />
      ${known.map((week, index) => html`<g class=${isThin(week) ? "thin" : null}>
        <title>${texts[index]}</title>
        <${Mark} value=${week[measure]} reasons=${reasons} x=${x(week)} y=${y} width=${Math.min(0.6 * step, 18)} />
      </g>`)}
    </svg>
  </figure>`;
}
