// The training curves of the teachers and the student. All three values lie between 0 and 1.

const CURVES = [["success", colours.good], ["duration", colours.shadow], ["reward", colours.bad]];

function curveCard([name, checks]) {
  const most = largest(checks.map((check) => check.samples));
  const place = (check, value) => [14 + (182 * check.samples) / (most || 1), 76 - 72 * check[value]];
  const curve = ([value, colour]) => {
    const known = checks.filter((check) => check[value] !== null);
    const dot = (check) => {
      const [cx, cy] = place(check, value);
      return svg("circle", { cx, cy, r: 1.5, fill: colour }, svg("title", {}, `${value} ${check[value].toFixed(2)} at ${whole(check.samples)} samples`));
    };
    return [svg("polyline", { points: known.map((check) => place(check, value)).join(" "), fill: "none", stroke: colour }), known.map(dot)];
  };
  const minutes = largest(checks.map((check) => check.seconds)) / 60;
  return html("div", { class: "card" },
    html("h3", {}, name),
    svg("svg", { viewBox: "0 0 200 90" },
      [4, 76].map((y) => svg("rect", { x: 10, y, width: 190, height: 0.5, fill: colours.rule })), CURVES.map(curve),
      svg("text", { y: 8 }, "1"), svg("text", { y: 78 }, "0"),
      svg("text", { x: 200, y: 87, "text-anchor": "end" }, `${whole(most)} samples, ${minutes.toFixed(1)} min`)));
}

function drawCurves() {
  if (!facts.curves.length) return $("training").remove();
  legend("curve-legend", CURVES);
  $("curves").replaceChildren(...facts.curves.map(curveCard));
}
