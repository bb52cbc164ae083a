// The dialog about one clip.

function pictureOf(row, index, canvas) {
  const when = index ? "after" : "before";
  const figures = facts.figures.filter((figure) => row[figure[when]] !== null && (index || !figure.meaning));
  const reading = (figure) => html("span", {}, html("small", {}, figure.name), `${tenths(row[figure[when]])} ${figure.unit}`);
  return html("figure", {}, html("figcaption", {}, html("b", {}, REEL_TITLES[index]), figures.map(reading)), canvas);
}

function drawMotion(row, digest) {
  let [pose, azimuth, elevation, scenes] = [null, digest.azimuth, 0.26, []];
  const paint = () => {
    const view = lens(scenes[0], azimuth, elevation), ground = floor(view, digest.origins[pose]);
    canvases.forEach((canvas, index) => drawPicture(canvas, scenes[index], view, ground));
  };
  const onpointermove = (event) => {
    if (!event.buttons) return;
    azimuth -= event.movementX / 100;
    elevation = Math.min(1.5, Math.max(0.05, elevation + event.movementY / 100));
    paint();
  };
  const point = (frame) => {
    const gaps = digest.frames.map((stored) => Math.abs(stored - frame));
    const nearest = gaps.indexOf(Math.min(...gaps));
    if (nearest === pose) return;
    pose = nearest;
    scenes = digest.reels.map((reel) => scene(digest, reel, pose));
    movePlayhead(digest.frames[pose]);
    const hint = `Drag to turn${digest.frames.length > 1 ? "; point at the timeline for other frames" : ""}`;
    $("frame").replaceChildren(`Frame ${digest.frames[pose]} of ${row.frames} `, html("span", { class: "faint" }, hint));
    paint();
  };
  const canvases = digest.reels.map(() => html("canvas", { ...PICTURE, onpointermove }));
  const movePlayhead = drawTimeline(digest, row.frames, point);
  $("pictures").replaceChildren(...canvases.map((canvas, index) => pictureOf(row, index, canvas)));
  point(digest.frames[0]);
}

function drawClip(row) {
  const digest = part(`${row.source}/${row.clip}`);
  $("name").textContent = row.clip;
  $("facts-line").textContent = [row.subject, ...row.objects, row.split, row.approximate_body && "approximate body", row.caption].filter(Boolean).join(" · ");
  $("badge").replaceChildren(badge(row));
  $("message").replaceChildren(html("b", {}, row.cause), " ", row.standing === "kept" ? "It passes every rule." : row.message);
  if (row.stretches.length) $("message").replaceChildren(`Frames ${row.stretches.join(", ")} pass every rule.`);
  const gap = ({ frames, cause, message }) => html("li", {}, html("b", {}, `${frames.join("-")}: ${cause}.`), " ", message);
  $("left-out").replaceChildren(...(digest?.leftOut ?? []).map(gap));
  $("notes").textContent = [
    row.decision === "lapsed" && "A decision has lapsed, since the rollout has changed",
    row.rollouts && `${row.rollouts > 1 ? `${row.stretches.length ? "" : "Best of "}${row.rollouts} rollouts` : "One rollout"}, seed ${row.seed}`,
    row.assumed_masses.length && `Assumed: ${row.assumed_masses.join(", ")}`,
    ...row.notes,
  ].filter(Boolean).map((note) => `${note}.`).join(" ");
  for (const id of ["pictures", "timeline"]) $(id).replaceChildren();
  if (digest) drawMotion(row, digest);
  else $("frame").textContent = "There is no picture: the clip's files could not be read.";
}
