// Making elements. Strings become text nodes, so the user's labels are never read as HTML.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });

function element(tag, attributes = {}, ...children) {
  const isDrawn = ["circle", "g", "line", "polyline", "rect", "text", "title"].includes(tag);
  const made = isDrawn ? document.createElementNS(byId("plot").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

const link = (text, click) => element("button", { type: "button", class: "link", click }, text);

function blend(from, to, share) {
  const channel = (colour, n) => parseInt(colour.slice(1 + 2 * n, 3 + 2 * n), 16);
  return `rgb(${[0, 1, 2].map((n) => Math.round(channel(from, n) * (1 - share) + channel(to, n) * share))})`;
}
