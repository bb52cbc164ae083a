// What is chosen, and the controls that change it.

const chosen = new Map();
let sorting = { column: "clip", direction: 1 };
let ordered = sorted(clips, sorting);
let [listed, first, opened] = [[], 0, 0];

function update() {
  const words = $("search").value.toLowerCase().split(/\s+/), verdict = $("verdict").value, facets = [...chosen];
  listed = ordered.filter((row) =>
    (!verdict || row.verdict === verdict) && words.every((word) => row.words.includes(word)) && facets.every(([facet, name]) => FACETS[facet](row).includes(name)));
  $("chips").replaceChildren(...facets.map(([facet, name]) => html("button", { onclick: () => choose(facet, name) }, `${facet}: ${name} ×`)));
  drawOverview(listed, choose);
  drawHeadings(sorting, sort);
  turnTo(0);
}

function choose(facet, name) {
  if (chosen.get(facet) === name) chosen.delete(facet);
  else chosen.set(facet, name);
  update();
}

function sort(column, direction) {
  sorting = { column, direction: column === sorting.column ? -sorting.direction : direction };
  ordered = sorted(clips, sorting);
  update();
}

function turnTo(row) {
  first = row;
  drawRows(listed, first, open);
}

function open(index) {
  if (index < 0 || index >= listed.length) return;
  opened = index;
  drawClip(listed[index]);
  if (!$("clip").open) $("clip").showModal();
}

$("verdict").append(...[...new Set(clips.map((row) => row.verdict))].sort().map((verdict) => html("option", {}, verdict)));
$("search").oninput = $("verdict").onchange = update;
$("earlier").onclick = () => turnTo(first - PAGE_ROWS);
$("later").onclick = () => turnTo(first + PAGE_ROWS);
$("previous").onclick = () => open(opened - 1);
$("next").onclick = () => open(opened + 1);
$("close").onclick = () => $("clip").close();
$("clip").onkeydown = (event) => open(opened + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? Infinity));
legend("tally-legend", Object.entries(STANDINGS).map(([name, colour]) => [name.replace("partly", "kept in part"), colour]));
legend("figure-legend", [["before", colours.shadow], ["after", colours.good]]);
legend("mark-legend", colours.mark_names.map((name, mark) => [name, colours.mark_colours[mark]]));
drawCurves();
drawLineage();
update();
