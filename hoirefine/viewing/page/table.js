// The table. It shows one page of rows at a time, so that its speed does not depend on the number of clips.

const PAGE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });
const textColumn = (column, title) => ({ column, title });
const COLUMNS = [
  ...(manySources ? [textColumn("source", "Source")] : []),
  textColumn("clip", "Clip"),
  textColumn("subject", "Subject"),
  textColumn("objects", "Objects"),
  textColumn("verdict", "Verdict"),
  textColumn("cause", "Cause"),
  { column: "frames", title: "Frames", kind: "number", format: whole },
  ...facts.figures.flatMap((figure) =>
    (figure.meaning ? ["after"] : ["before", "after"]).map((when) => ({ column: figure[when], title: when, kind: `number ${when}`, format: tenths, figure }))),
  ...[textColumn("approximate_body", "Approximate body"), textColumn("caption", "Caption")].filter(({ column }) => clips.some((row) => row[column])),
];

// Clips without a value come last in either direction.
function sorted(rows, { column, direction }) {
  const blank = (value) => value === null || value.length === 0;
  const order = (a, b) => (typeof a === "number" ? a - b : collator.compare(String(a), String(b)));
  const compare = (a, b) => blank(a) - blank(b) || (blank(a) ? 0 : direction * order(a, b));
  return [...rows].sort((a, b) => compare(a[column], b[column]));
}

function drawHeadings(sorting, sort) {
  const groups = COLUMNS.filter(({ title }) => title !== "before").map(({ figure }) =>
    figure ? html("th", { class: "number", colspan: figure.meaning ? 1 : 2 }, `${figure.name}, ${figure.unit}`) : html("th"));
  const heading = ({ column, title, kind }) =>
    html("th", {
      class: kind ?? null,
      "data-column": column,
      "aria-sort": column === sorting.column ? (sorting.direction > 0 ? "ascending" : "descending") : null,
      onclick: () => sort(column, kind ? -1 : 1),
    }, title);
  $("clips").tHead.replaceChildren(html("tr", {}, groups), html("tr", {}, COLUMNS.map(heading)));
}

function drawRows(rows, first, open) {
  const cell = (row, { column, kind, format }) => {
    const text = format ? format(row[column]) : [row[column]].flat().join(", ");
    return html("td", { class: kind ?? null, title: format ? null : text }, column === "verdict" ? badge(row) : text);
  };
  const line = (row, index) =>
    html("tr", { tabindex: 0, onclick: () => open(first + index), onkeyup: (event) => event.key === " " && open(first + index) },
      COLUMNS.map((column) => cell(row, column)));
  const shown = rows.slice(first, first + PAGE_ROWS);
  $("clips").tBodies[0].replaceChildren(...shown.map(line));
  $("range").textContent = rows.length ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(rows.length)}` : "No clip matches";
  $("earlier").disabled = first === 0;
  $("later").disabled = first + PAGE_ROWS >= rows.length;
}
