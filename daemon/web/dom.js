// Strings become text nodes and never markup, so that no id or handle can be more than text.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const table = (headings, rows) =>
  html("table", {},
    html("thead", {}, html("tr", {}, headings.map((each) => html("th", {}, each)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))))));

export const empty = (text) => html("p", { class: "empty" }, text);
export const nameOf = (account) => account.name || account.user;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const number = (value, digits = 0) =>
  value.toLocaleString(undefined, { minimumFractionDigits: digits, maximumFractionDigits: digits });

export function when(text) {
  const time = new Date(text);
  const timeStyle = time.getSeconds() ? "medium" : "short";
  return time.toLocaleString(undefined, { dateStyle: "medium", timeStyle });
}

export const opinionText = (opinion) =>
  opinion ? `${percent(opinion.positive)} positive, ${percent(opinion.negative)} negative` : "no scored text";
