import { TOP, audienceChart, rankChart } from "./charts.js";
import { empty, html, nameOf, number, opinionText, percent, table, when } from "./dom.js";

const REFRESH_MS = 2000;
const byId = (id) => document.getElementById(id);
const fill = (id, ...children) => byId(id).replaceChildren(...children.flat());
const TITLES = {
  any: "Widest reach",
  positive: "Advocates",
  negative: "Detractors",
  "positive-positive": "Advocates heard by the friendly",
  "positive-negative": "Advocates heard by sceptics",
};

let view = null;
let shown = "";
let asked = 0;

async function refresh() {
  const turn = ++asked;
  try {
    const text = await (await fetch(`api/view?${location.hash.slice(1)}`)).text();
    if (turn === asked && text !== shown) {
      [view, shown] = [JSON.parse(text), text];
      draw();
    }
    showState(view?.trouble);
  } catch {
    showState("swaywatch does not answer, so this may be out of date");
  }
}

function showState(trouble) {
  byId("state").className = trouble ? "trouble" : "";
  const text = trouble ? trouble[0].toUpperCase() + trouble.slice(1) : "Connected";
  if (byId("state").textContent !== text) fill("state", text);
}

function choose(part, value) {
  location.hash = new URLSearchParams({ key: view.key.split("/").with(part, value).join("/") });
}

function draw() {
  drawChoices();
  fill("window", windowText(view.set));
  fill("seeds", seedTable(view.set));
  fill("shifts", shiftList(view.shifts));
  drawCharts();
}

function drawCharts() {
  if (!view) return;
  fill("ranks", rankChart(view, byId("ranks").clientWidth, explain));
  fill("audiences", audienceChart(view, byId("audiences").clientWidth, explain));
}

/** The choices are built once, so that a refresh does not close an open list. */
function drawChoices() {
  const chosen = view.key.split("/");
  const choices = (part) => [...new Set(view.keys.map((key) => key.split("/")[part]))];
  if (byId("scenarios").dataset.keys !== String(view.keys)) {
    byId("scenarios").dataset.keys = view.keys;
    ["campaign", "selector"].forEach((id, part) => {
      fill(id, choices(part).map((value) => html("option", { value }, value)));
      byId(id).onchange = () => choose(part, byId(id).value);
    });
    fill("scenarios", choices(2).map((value) =>
      html("button", { value, onclick: () => choose(2, value) }, TITLES[value])));
  }
  [byId("campaign").value, byId("selector").value] = chosen;
  for (const button of byId("scenarios").children) button.ariaPressed = button.value === chosen[2];
}

function windowText(set) {
  if (!set) return "No window has closed yet.";
  const { events, users, links } = set.graph;
  return [
    `${when(set.window.start)} to ${when(set.window.end)}`,
    `${number(events)} events`, `${number(users)} users`, `${number(links)} links`,
    `spread ${number(set.spread, 1)}`, set.warming_up && "warming up", set.partial && "partial",
  ].filter(Boolean).join(" · ");
}

const accountButton = (account, text = nameOf(account)) =>
  html("button", { class: "account", title: account.user, onclick: () => explain(account.user) },
    html("bdi", {}, text));

function seedTable(set) {
  if (!set) return empty("The first seeds come when the first window closes.");
  if (!set.seeds.length) return empty("Nobody, in this window.");
  const tags = (seed) => [set.shift?.entered.includes(seed.user) && "new", seed.watched && "watched", seed.role];
  return table(["#", "Account", "Gain", "Audience", "Opinion"], set.seeds.map((seed, index) => [
    seed.rank,
    [
      html("span", { class: `swatch ${index < TOP ? `c${index}` : "plain"}` }),
      accountButton(seed),
      ...tags(seed).filter(Boolean).map((tag) => html("span", { class: "tag" }, tag)),
    ],
    number(seed.gain, 1),
    number(seed.audience),
    html("div", { class: "opinion", role: "img", title: opinionText(seed.opinion) },
      ["positive", "negative"].map((side) =>
        html("span", { class: side, style: { width: percent(seed.opinion?.[side] ?? 0) } }))),
  ]));
}

function shiftList(shifts) {
  if (!shifts.length) return empty("No shifts so far.");
  return html("ul", {}, shifts.map((shift) => html("li", {},
    html("time", { datetime: shift.window.end }, `${when(shift.window.end)} · ${TITLES[shift.scenario]}`),
    shift.user === null ? shift.summary : accountButton(shift, shift.summary))));
}

async function explain(user) {
  fill("explanation", empty("Looking…"));
  if (!byId("dialog").open) byId("dialog").showModal();
  try {
    const query = new URLSearchParams({ campaign: view.key.split("/")[0], user });
    const answer = await fetch(`api/explain?${query}`);
    fill("explanation", answer.ok ? explanation(await answer.json()) : empty(await answer.text()));
  } catch {
    fill("explanation", empty("swaywatch does not answer."));
  }
}

function explanation(found) {
  const counted = (actions) => Object.entries(actions).map(([kind, n]) => `${kind} × ${number(n)}`).join(", ");
  const lines = (texts) => texts.map((text) => html("div", {}, text));
  const shares = ["influence", "passivity", "unknown", "reliability"];
  const selector = view.key.split("/")[1];
  const sets = found.sets.filter((each) => each.selector === selector);
  const wide = (content) => html("div", { class: "wide" }, content);
  return [
    html("h2", {}, html("bdi", {}, nameOf(found)), found.name && html("bdi", { class: "faint" }, ` ${found.user}`)),
    html("div", {}, `Audience: ${number(found.audience)} (${counted(found.actions) || "no actions"})`),
    html("div", {}, `Opinion: ${opinionText(found.opinion)}`),
    html("h3", {}, `Seed sets of ${selector}`),
    wide(table(["Set", "Verdict", "Listeners shared with higher seeds"], sets.map((each) => [
      TITLES[each.scenario],
      each.reason,
      each.covered
        ? lines(each.covered_by.map((seed) => [`${number(seed.shared)} with #${seed.rank} `, accountButton(seed)]))
        : "none",
    ]))),
    html("h3", {}, "Most swayed listeners"),
    wide(table(["Account", "Weight", "Actions", "Indicator", "Influence", "Passivity", "Unknown", "Reliability"],
      found.listeners.map((each) => [
        accountButton(each),
        number(each.weight, 3),
        counted(each.actions),
        lines(each.indicators.map((indicator) => indicator.name)),
        ...shares.map((share) => lines(each.indicators.map((indicator) => number(indicator[share], 3)))),
      ]))),
  ];
}

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  explain(event.target.account.value.trim());
};
addEventListener("hashchange", refresh);
addEventListener("resize", drawCharts);
for (;;) {
  if (!document.hidden || !view) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
