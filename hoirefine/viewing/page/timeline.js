// A clip's contacts and errors over time.

const TIMELINE = { width: 1080, left: 160, lane: 13, curves: 70 };
const [NEUTRAL, PROMOTE] = [1, 2];
const REEL_TITLES = ["Capture", "Repair"];

function lanes(reel, title, top, x) {
  const lane = ([starts, marks], row) => {
    const y = top + row * TIMELINE.lane;
    const run = (mark, index) => {
      if (mark < 0) return [];
      const [first, end] = [reel.span[0] + starts[index], index + 1 < starts.length ? reel.span[0] + starts[index + 1] : reel.span[1]];
      const inset = mark > PROMOTE ? 0 : 3, fill = mark === NEUTRAL ? colours.rule : colours.mark_colours[mark];
      return svg("rect", { x: x(first), y: y + inset, width: x(end) - x(first), height: TIMELINE.lane - 1 - 2 * inset, fill, "data-mark": mark });
    };
    return [svg("text", { x: TIMELINE.left - 8, y: y + 10, "text-anchor": "end" }, facts.groups[row]), marks.map(run)];
  };
  return [svg("text", { y: top + 23, style: `fill:${colours.ink};font-weight:600;font-size:13px` }, title), reel.lanes.map(lane)];
}

function curves(reel, top, x) {
  const peak = Math.max(10, largest(Object.values(reel.millimetres).flat()));
  return Object.entries(reel.millimetres).map(([name, errors], row) => {
    const at = (index) => x(Math.min(reel.span[0] + (index + 0.5) * reel.step, reel.span[1]));
    const points = errors.map((error, index) => `${at(index)},${top + TIMELINE.curves * (1 - error / peak)}`).join(" ");
    const stroke = colours.curve_colours[name], y = top + 24 + 18 * row;
    return [
      svg("polyline", { points, stroke, fill: "none", "stroke-width": 1.6 }),
      svg("rect", { y: y - 5, width: 14, height: 2, fill: stroke }),
      svg("text", { x: 20, y }, `${name} up to ${tenths(largest(errors) / 10)} cm`),
    ];
  });
}

// Returns a function that moves the playhead to a frame. `point` is called with the frame under the pointer.
function drawTimeline(digest, frames, point) {
  const x = (frame) => TIMELINE.left + (frame * (TIMELINE.width - TIMELINE.left)) / frames;
  const block = facts.groups.length * TIMELINE.lane + 8, top = 6 + block * digest.reels.length;
  const bottom = top + (digest.reels.length > 1 ? TIMELINE.curves : 0);
  const failures = digest.failures.map(([first, last]) => svg("rect", { x: x(first), width: x(last + 1) - x(first), height: bottom, fill: colours.bad_wash }));
  const playhead = svg("rect", { width: 2, height: bottom, fill: colours.ink });
  const onpointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const across = ((event.clientX - box.left) * TIMELINE.width) / box.width - TIMELINE.left;
    if (across >= 0) point((across * frames) / (TIMELINE.width - TIMELINE.left));
  };
  $("timeline").replaceChildren(
    svg("svg", { viewBox: `0 0 ${TIMELINE.width} ${bottom + 16}`, onpointermove },
      failures, digest.reels.map((reel, index) => lanes(reel, REEL_TITLES[index], 6 + block * index, x)), curves(digest.reels.at(-1), top, x),
      svg("rect", { x: x(0), y: bottom, width: x(frames) - x(0), height: 1, fill: colours.rule }),
      svg("text", { x: x(0), y: bottom + 14 }, "0 s"), svg("text", { x: x(frames), y: bottom + 14, "text-anchor": "end" }, `${tenths(frames / facts.fps)} s`), playhead));
  return (frame) => playhead.setAttribute("x", x(frame + 0.5) - 1);
}
