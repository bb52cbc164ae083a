// Totals, tallies and histograms of the clips that pass the filters, and the artifact's lineage.

const BINS = 20;
const MOST_TALLIES = 200;
const FACETS = {
  cause: (row) => (row.cause ? [row.cause] : []),
  subject: (row) => [manySources ? `${row.source}/${row.subject}` : row.subject],
  object: (row) => [...new Set(row.objects)].map((name) => (manySources ? `${row.source}/${name}` : name)),
};
const manySources = new Set(clips.map((row) => row.source)).size > 1;

function drawTotals(rows) {
  const those = (standing) => rows.filter((row) => row.standing === standing);
  const share = (some) => (rows.length ? `, ${Math.round((100 * some.length) / rows.length)}%` : "");
  const seconds = sum(rows.map((row) => row.kept_frames)) / facts.fps;
  const stretches = sum(rows.map((row) => row.stretches.length));
  const byHand = rows.filter((row) => row.verdict.endsWith("by hand")).length;
  const totals = [
    [whole(rows.length), rows.length < clips.length ? `of ${whole(clips.length)} clips` : "clips"],
    [whole(those("kept").length), `kept${share(those("kept"))}`],
    ...(those("partly").length ? [[whole(those("partly").length), `kept in part, as ${whole(stretches)} stretch${stretches === 1 ? "" : "es"}`]] : []),
    [whole(those("dropped").length), `dropped${share(those("dropped"))}`],
    [whole(those("pending").length), "not refined yet"],
    [whole(byHand), "decided by hand"],
    [seconds < 300 ? `${seconds.toFixed(0)} s` : `${whole(Math.round(seconds / 60))} min`, "of motion kept"],
  ];
  const card = ([value, label]) => html("div", { class: "card" }, html("b", {}, value), html("span", { class: "faint" }, label));
  $("totals").replaceChildren(...totals.map(card));
}

function tallyCard(facet, rows, choose) {
  const tallies = new Map();
  for (const row of rows) {
    for (const name of FACETS[facet](row)) {
      if (!tallies.has(name)) tallies.set(name, { name, all: 0, kept: 0, partly: 0, dropped: 0, pending: 0 });
      tallies.get(name).all++;
      tallies.get(name)[row.standing]++;
    }
  }
  const sorted = [...tallies.values()].sort((a, b) => b.dropped - a.dropped || b.all - a.all).slice(0, MOST_TALLIES);
  const most = largest(sorted.map((tally) => tally.all));
  const piece = (tally, standing) => html("span", { class: standing, style: `width:${(100 * tally[standing]) / most}%` });
  const line = (tally) =>
    html("button", { class: "tally", title: tally.name, onclick: () => choose(facet, tally.name) },
      html("span", {}, tally.name || "unknown"),
      html("span", { class: "bar" }, Object.keys(STANDINGS).filter((standing) => tally[standing]).map((standing) => piece(tally, standing))),
      html("span", {}, facet === "cause" ? whole(tally.all) : `${whole(tally.kept)} of ${whole(tally.all)}`));
  const cut = tallies.size > MOST_TALLIES ? `: the ${MOST_TALLIES} with most dropped` : "";
  return html("div", { class: "card", id: `by-${facet}` },
    html("h3", {}, `${facet === "cause" ? "Not kept whole" : "Kept"}, by ${facet}${cut}`),
    html("div", { class: "tallies" }, sorted.length ? sorted.map(line) : html("span", { class: "faint" }, "None")));
}

// Before rises from the axis and after hangs from it. The last bin takes all that is larger.
function figureCard(figure, rows) {
  const [before, after] = [figure.before, figure.after].map((column) => rows.map((row) => row[column]).filter((value) => value !== null));
  const all = Float64Array.from([...before, ...after]).sort();
  const top = Number(Math.max(all[Math.floor(0.98 * all.length)] ?? 0, 0.1).toPrecision(2));
  const bars = (values, colour, up) => {
    const counts = Array(BINS).fill(0);
    for (const value of values) counts[Math.min(BINS - 1, Math.floor((BINS * value) / top))]++;
    return counts.map((count, bin) => {
      const height = count && 1 + (35 * count) / largest(counts);
      return svg("rect", { x: 10 * bin, y: up ? 36 - height : 38, width: 9, height, fill: colour }, svg("title", {}, `${count} clips`));
    });
  };
  const mean = (values) => (values.length ? tenths(sum(values) / values.length) : "–");
  return html("div", { class: "card" },
    html("h3", {}, figure.name, html("span", { class: "faint" }, ` ${figure.meaning}`)),
    html("b", {}, `${mean(before)} → ${mean(after)} ${figure.unit}`),
    svg("svg", { viewBox: "0 0 200 88" },
      svg("rect", { y: 36.5, width: 200, height: 1, fill: colours.rule }), bars(before, colours.shadow, true), bars(after, colours.good, false),
      svg("text", { y: 87 }, "0"), svg("text", { x: 200, y: 87, "text-anchor": "end" }, `${top}+ ${figure.unit}`)));
}

function drawOverview(rows, choose) {
  drawTotals(rows);
  $("tallies").replaceChildren(...Object.keys(FACETS).map((facet) => tallyCard(facet, rows, choose)));
  const kept = rows.filter((row) => row.standing === "kept");
  const compared = kept.length ? kept : rows.filter((row) => row.rollouts);
  $("compared").textContent = `Mean and spread over ${whole(compared.length)} ${kept.length ? "kept" : "refined"} clip${compared.length === 1 ? "" : "s"}`;
  $("figures").replaceChildren(...facts.figures.map((figure) => figureCard(figure, compared)));
}

function drawLineage() {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const list = (pairs) => html("dl", {}, Object.entries(pairs).map(([name, value]) => [html("dt", {}, name), html("dd", {}, text(value))]));
  const folded = (title, pairs) => (Object.keys(pairs).length ? html("details", {}, html("summary", {}, title), list(pairs)) : []);
  const card = (made) =>
    html("div", { class: "card" }, html("h3", {}, made.name),
      list({ made: `${made.created.slice(0, 16).replace("T", " ")} UTC`, from: Object.keys(made.parents).join(", ") || "the source's files", clips: made.clips, ...(made.body_file && { body: made.body }), seed: made.seed ?? "none", format: made.format_version }),
      folded("Settings", made.settings), folded("Libraries", made.libraries), folded("Checksums of its inputs", made.parents));
  $("lineage").replaceChildren(...[...facts.lineage].reverse().sort((a, b) => collator.compare(a.created, b.created)).map(card));
  $("artifact").textContent = `${facts.lineage[0].name}${facts.lineage[0].body_file ? `, body ${facts.lineage[0].body}` : ""}, made ${facts.lineage[0].created.slice(0, 10)}`;
}
