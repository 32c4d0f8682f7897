import { empty, html, nameOf, number, svg, when } from "./dom.js";

export const TOP = 10;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

function short(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** One line for each of today's top seeds. It breaks where the account was out of the top. */
export function rankChart({ set, trail }, width, explain) {
  if (!set?.seeds.length) return empty("Ranks show once there are seeds.");
  const [left, right, height] = [24, width - 128, 290];
  const times = trail.map((each) => Date.parse(each.end));
  const span = times.at(-1) - times[0];
  const x = (index) => (span ? left + ((times[index] - times[0]) / span) * (right - left) : right);
  const y = (rank) => 12 + (rank - 1) * 27;
  const ranks = trail.map((each) => new Map(each.ranks));

  const grid = Array.from({ length: TOP }, (_, index) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(index + 1), y2: y(index + 1) }),
    svg("text", { class: "axis", x: left - 8, y: y(index + 1) + 4, "text-anchor": "end" }, index + 1),
  ]);
  const lines = set.seeds.filter((seed) => seed.rank <= TOP).map((seed, index) => {
    const steps = ranks.map((each, at) => {
      if (!each.has(seed.user)) return "";
      return `${ranks[at - 1]?.has(seed.user) ? "L" : "M"}${x(at)},${y(each.get(seed.user))}h0`;
    });
    return svg("g", { class: `c${index}`, onclick: () => explain(seed.user) },
      svg("path", { class: "trail", d: steps.join("") }),
      svg("circle", { class: "seed", cx: right, cy: y(seed.rank), r: 5 }),
      svg("text", { x: right + 10, y: y(seed.rank) + 4 }, short(nameOf(seed), 16)));
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Rank over time" },
    grid.flat(), lines.reverse(),
    span > 0 && svg("text", { class: "axis", x: left, y: height - 6 }, when(trail[0].end)),
    svg("text", { class: "axis", x: Math.max(right, Math.min(width, 340)), y: height - 6, "text-anchor": "end" },
      when(trail.at(-1).end)));
}

/** Seeds on a ring, each amid its own listeners. Those who hear several lie between them. */
export function audienceChart({ set, audiences }, width, explain) {
  if (!set?.seeds.length || !audiences) return empty("Audiences show once there are seeds.");
  const seeds = set.seeds.slice(0, TOP);
  const [height, spacing] = [356, Math.min(4.4, width / 125)];
  const margin = 11 * spacing + 8;
  const places = seeds.map((_, index) => {
    const angle = (2 * Math.PI * ((index * (seeds.length === TOP ? 3 : 1)) % seeds.length)) / seeds.length;
    const reach = seeds.length > 1 ? 1 : 0;
    return [
      width / 2 + reach * (width / 2 - margin - 8) * Math.sin(angle),
      height / 2 - 6 - reach * (height / 2 - margin - 4) * Math.cos(angle),
    ];
  });

  const crowds = new Map();
  const marks = audiences.dots.flatMap((heard) => {
    const count = (crowds.get(String(heard)) ?? 0) + 1;
    crowds.set(String(heard), count);
    const alone = heard.length === 1;
    const centre = (axis) => heard.reduce((sum, index) => sum + places[index][axis], 0) / heard.length;
    const radius = spacing * Math.sqrt(count + (alone ? 4 : -1));
    const cx = centre(0) + radius * Math.cos(count * GOLDEN_ANGLE);
    const cy = centre(1) + radius * Math.sin(count * GOLDEN_ANGLE);
    const ties = alone ? [] : heard.map((index) =>
      svg("line", { class: `tie c${index}`, x1: cx, y1: cy, x2: places[index][0], y2: places[index][1] }));
    return [...ties, svg("circle", { class: alone ? `dot c${heard[0]}` : "shared", cx, cy, r: spacing / 1.8 })];
  });
  const labels = seeds.map((seed, index) => {
    const [x, y] = places[index];
    const below = spacing * Math.sqrt((crowds.get(String(index)) ?? 0) + 4) + 15;
    return svg("g", { class: `c${index}`, onclick: () => explain(seed.user) },
      svg("title", {}, `${nameOf(seed)}: audience ${number(seed.audience)}`),
      svg("circle", { class: "seed", cx: x, cy: y, r: 7.5 }),
      svg("text", { x, y: y + below, "text-anchor": "middle" }, short(nameOf(seed), width < 450 ? 11 : 15)));
  });
  const people = audiences.people_per_dot;
  return html("div", {},
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Seeds and their audiences" },
      marks, labels),
    html("div", { class: "faint" },
      `A dot is ${people > 1 ? `about ${number(people)} listeners` : "one listener"}. Grey ones hear several seeds.`));
}
