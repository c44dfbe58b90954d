// How attempts went, by week and by line. The service computes it; this only draws.

import { withQuery } from "./api.js";
import { load } from "./jobs.js";
import { Link, html } from "./parts.js";
import { state, update } from "./state.js";
import { counted, label, signed } from "./words.js";

export const title = "Overview";

const PERIODS = ["5", "9", "13"]; // in weeks, with the present one
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [220, 112, 34, 8, 92];
const weeks = () => (PERIODS.includes(state.place.weeks) ? state.place.weeks : PERIODS[0]);
const percent = (share) => `${+(100 * share).toFixed(1)}%`;
const day = (date) => new Date(date).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

export function enter() {
  load("overview", async (job) => update({ overview: await job.get(withQuery("v1/overview", { weeks: weeks() })) }));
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
            <${Link} to=${{ view: "overview", weeks: each }} aria-current=${each === weeks() ? "true" : null}>${each} weeks<//>`)}
        </nav>
      </div>
      <p class="lead" role="status">
        ${!overview ? "Reading the history…"
          : !overview.lines.length ? "There were no attempts in these weeks."
          : moved.length ? `Moved beyond chance: ${moved.map((line) => line.title).join(", ")}.`
          : "No line has moved beyond chance."}
      </p>
      ${overview?.sampled && html`<p class="hint">
        Of a busy day, only the last attempts are read here. <code>picasso history --report</code> reads them all.
      </p>`}
    </div>
    ${overview?.lines.map((line) => html`<${Line} line=${line} overview=${overview} />`)}
  </section>`;
}

function Line({ line, overview }) {
  const all = overview.lines.flatMap((each) => each.weeks).filter((week) => week.attempts);
  const stacked = (week) => Object.values(week.repeats).reduce((sum, share) => sum + share, 0);
  const ratios = all.flatMap((week) => week.llr ?? []);
  // Every line is drawn to the same scales, so that they can be compared.
  const upTo = (values) => [0, Math.max(0.02, Math.ceil(50 * Math.max(...values)) / 50)];
  const chart = (measure, heading, range, format, marks, describe) => html`
    <${Chart} ...${{ heading, range, format, marks, describe }} weeks=${line.weeks} move=${line.moves.find((move) => move.measure === measure)} />`;
  const curve = (measure) => (x, y, known) => html`
    <polyline points=${known.map((week) => `${x(week)},${y(week[measure])}`).join(" ")} />
    ${known.map((week) => html`<circle cx=${x(week)} cy=${y(week[measure])} r="2.5" />`)}`;
  const bars = (x, y, known, width) => known.map((week) => {
    let top = 0;
    return overview.reasons.map((reason, index) => {
      const [low, high] = [y(top), y((top += week.repeats[reason] ?? 0))];
      return html`<rect class="reason-${index}" x=${x(week) - width / 2} y=${high} width=${width} height=${low - high} />`;
    });
  });
  const boxes = (x, y, known, width) => known.filter((week) => week.llr).map((week) => {
    const [lowest, low, middle, high, highest] = week.llr.map(y);
    return html`
      <path d="M${x(week)} ${lowest}V${highest}" />
      <rect class="box" x=${x(week) - width / 2} y=${high} width=${width} height=${low - high} />
      <path d="M${x(week) - width / 2} ${middle}h${width}" />`;
  });
  const reasons = (week) => Object.entries(week.repeats).map(([reason, share]) => `${percent(share)} ${reason}`).join(" and ") || "none";
  return html`<article class="card line" aria-label=${line.title}>
    <div class="client-head">
      <h2><bdi>${line.title}</bdi></h2>
      ${line.moves.length > 0 && html`<span class="badge" data-tone="bad">Moved</span>`}
      <span class="hint">${counted(line.attempts, "attempt")} by ${counted(line.clients, "client")}</span>
    </div>
    ${line.moves.length > 0 && html`<ul class="verdict" data-tone="bad">${line.moves.map((move) => html`<li>${move.text}</li>`)}</ul>`}
    <div class="charts">
      ${chart("accepted", "Accepted", [Math.min(0.9, Math.floor(10 * Math.min(...all.map((week) => week.accepted))) / 10), 1], percent, curve("accepted"), (week) => percent(week.accepted))}
      ${chart("repeats", "Repeats per attempt", upTo(all.map(stacked)), percent, bars, reasons)}
      ${chart("locks", "Locks per attempt", upTo(all.map((week) => week.locks)), percent, curve("locks"), (week) => percent(week.locks))}
      ${chart("llr", "Spread of the ratio", [Math.floor(Math.min(0, ...ratios)), Math.ceil(Math.max(5, ...ratios))], String, boxes, (week) => `median ${signed(week.llr?.[2]) || "none"}`)}
    </div>
    <ul class="legend" aria-label="Reasons to repeat">
      ${overview.reasons.map((reason, index) => html`<li><i class="reason-${index}" />${label(reason)}</li>`)}
    </ul>
  </article>`;
}

/** Axes for a value in each week, around `marks(x, y, weeksWithAttempts, barWidth)`. The weeks of a `move` are shaded. */
function Chart({ heading, weeks, range: [low, high], format, marks, describe, move }) {
  const step = (WIDTH - LEFT) / weeks.length;
  const x = (week) => LEFT + step * (weeks.indexOf(week) + 0.5);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low);
  const known = weeks.filter((week) => week.attempts);
  const from = move && x(weeks.find((week) => week.start === move.since)) - step / 2;
  const description = `${heading}, by week. ${known.map((week) => `${day(week.start)}: ${describe(week)}.`).join(" ")}`;
  return html`<figure>
    <figcaption>${heading}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label=${description}>
      <title>${description}</title>
      ${move && html`<rect class="moved" x=${from} y=${TOP} width=${WIDTH - from} height=${BOTTOM - TOP} />`}
      ${[low, (low + high) / 2, high].map((value) => html`
        <path class="grid" d="M${LEFT} ${y(value)}H${WIDTH}" /><text x=${LEFT - 5} y=${y(value) + 3} text-anchor="end">${format(value)}</text>`)}
      <text x=${LEFT} y=${HEIGHT - 5}>${day(weeks[0].start)}</text>
      <text x=${WIDTH} y=${HEIGHT - 5} text-anchor="end">${day(weeks.at(-1).start)}</text>
      ${marks(x, y, known, Math.min(0.6 * step, 18))}
    </svg>
  </figure>`;
}
