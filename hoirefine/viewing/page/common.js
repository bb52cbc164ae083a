// The data, and the making of elements. Text only ever enters the page as text nodes.

const $ = (id) => document.getElementById(id);
const facts = JSON.parse($("facts").textContent);
const colours = facts.colours;
const STANDINGS = { kept: colours.good, partly: colours.partly, dropped: colours.bad, pending: colours.faint };

const clips = facts.rows.map((values) => {
  const row = Object.fromEntries(facts.columns.map((column, index) => [column, values[index]]));
  row.standing = row.stretches.length ? "partly" : row.verdict.startsWith("kept") ? "kept" : row.cause ? "dropped" : "pending";
  row.words = values.flat().filter((value) => typeof value === "string").join("\n").toLowerCase();
  return row;
});

function part(key) {
  return Object.hasOwn(facts.parts, key) ? JSON.parse($(`part${facts.parts[key]}`).textContent) : null;
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = (number) => number.toLocaleString("en");
const tenths = (number) => (number === null ? "" : number.toFixed(1));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const badge = (row) => html("span", { class: `badge ${row.standing}` }, row.verdict);

function legend(id, entries) {
  const swatch = ([name, colour]) => html("span", {}, html("i", { style: `background:${colour}` }), name);
  $(id).replaceChildren(...entries.map(swatch));
}
