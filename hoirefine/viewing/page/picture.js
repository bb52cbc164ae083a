// Draws a pose into a canvas, pixel by pixel with a depth buffer, so that it needs no WebGL.

const PICTURE = { width: 810, height: 560 };
const LIGHT = [-0.6, 0.7, 0.4];
const SLANT = [0.22, 0.16];
const TILE = 0.5;
const CORNER = 7; // numbers to a corner of a solid: position, normal, owner
const POSE = 8; // numbers to a solid in a pose: position, rotation, mark

const unpacked = (text) => new Int16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const solids = new Map();

function solid(key) {
  if (!solids.has(key)) solids.set(key, unpacked(part(key)));
  return solids.get(key);
}

function turned([w, x, y, z], a, b, c) {
  const [i, j, k] = [2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)];
  return [a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i];
}

// Triangles in the world, about the pose's origin. `place` gives an owner's position, rotation and colour.
function placed(numbers, place) {
  const triangles = [];
  for (let at = 0; at < numbers.length; at += 3 * CORNER) {
    const { position, rotation, colour } = place(numbers[at + 6]);
    const vector = (start, steps) => turned(rotation, numbers[start] / steps, numbers[start + 1] / steps, numbers[start + 2] / steps);
    const starts = [at, at + CORNER, at + 2 * CORNER];
    triangles.push({
      points: starts.map((start) => vector(start, facts.perMetre).map((value, axis) => value + position[axis])),
      normals: starts.map((start) => vector(start + 3, facts.perUnit)),
      colour,
    });
  }
  return triangles;
}

function scene(digest, reel, pose) {
  const count = reel.links + digest.meshes.length, frame = digest.frames[pose];
  const numbers = unpacked(reel.poses).subarray(pose * count * POSE);
  const fade = frame < reel.span[0] || frame >= reel.span[1] || reel.gaps.some(([start, stop]) => start <= frame && frame < stop) ? 0.75 : 0;
  const places = Array.from({ length: count }, (_, index) => {
    const own = Array.from(numbers.subarray(index * POSE, (index + 1) * POSE));
    return {
      position: own.slice(0, 3).map((value) => value / facts.perMetre),
      rotation: own.slice(3, 7).map((value) => value / facts.perUnit),
      colour: channels(index < reel.links ? colours.mark_colours[own[7]] : colours.object).map((value) => value + fade * (255 - value)),
    };
  });
  const support = ({ solid, pose: [x, y, z, ...rotation] }) =>
    placed(unpacked(solid), () => ({ position: [x - digest.origins[pose][0], y - digest.origins[pose][1], z], rotation, colour: channels(colours.support) }));
  return [
    placed(solid(reel.body), (link) => places[link]),
    ...digest.meshes.map((mesh, index) => placed(solid(mesh), () => places[reel.links + index])),
    ...digest.supports.map(support),
  ].flat();
}

// The eye is at infinity. The picture is centred on what lies within reach of the person.
function lens(triangles, azimuth, elevation) {
  const [cos, sin, rise] = [Math.cos(azimuth), Math.sin(azimuth), Math.sin(elevation)];
  const axes = [[-sin, cos, 0], [-cos * rise, -sin * rise, Math.cos(elevation)], [cos * Math.cos(elevation), sin * Math.cos(elevation), rise]];
  const near = triangles.map(({ points }) => points[0]).filter(([x, y]) => Math.hypot(x, y) < 1.8);
  const extent = (axis) => [1, -1].map((sign) => largest(near.map((point) => sign * dot(point, axis))));
  const [[right, left], [top, bottom]] = [extent(axes[0]), extent(axes[1])];
  const below = Math.max(bottom, 0.2) + 0.12;
  const scale = Math.min(PICTURE.width / (right + left + 0.4), PICTURE.height / (Math.max(top, 1.3) + 0.08 + below));
  const centre = [PICTURE.width / 2 - (scale * (right - left)) / 2, PICTURE.height - scale * below];
  return { axes, scale, centre, project: (point) => [centre[0] + scale * dot(point, axes[0]), centre[1] - scale * dot(point, axes[1]), dot(point, axes[2])] };
}

function fill(pixels, depths, [a, b, c], shades, colour) {
  const area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
  const range = (axis, end) => [Math.max(0, Math.ceil(Math.min(a[axis], b[axis], c[axis]))), Math.min(end - 1, Math.max(a[axis], b[axis], c[axis]))];
  const [[left, right], [top, bottom]] = [range(0, PICTURE.width), range(1, PICTURE.height)];
  for (let y = top; y <= bottom; y++) {
    for (let x = left; x <= right; x++) {
      const v = ((x - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (y - a[1])) / area;
      const w = ((b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1])) / area;
      const u = 1 - v - w, at = y * PICTURE.width + x, depth = u * a[2] + v * b[2] + w * c[2];
      if (!(u >= 0 && v >= 0 && w >= 0 && depth > depths[at])) continue;
      depths[at] = depth;
      const shade = u * shades[0] + v * shades[1] + w * shades[2];
      for (let channel = 0; channel < 3; channel++) pixels[4 * at + channel] = shade * colour[channel];
    }
  }
}

function floor({ axes, scale, centre }, origin) {
  const pixels = new Uint8ClampedArray(4 * PICTURE.width * PICTURE.height), depths = new Float32Array(pixels.length / 4);
  const tiles = colours.tiles.map(channels), paper = channels(colours.paper), rise = axes[2][2];
  for (let at = 0; at < depths.length; at++) {
    const across = ((at % PICTURE.width) - centre[0]) / scale, away = (centre[1] - Math.floor(at / PICTURE.width)) / scale / rise;
    const x = across * axes[0][0] - away * axes[0][1], y = across * axes[0][1] + away * axes[0][0];
    const tile = tiles[(Math.floor((x + origin[0]) / TILE) + Math.floor((y + origin[1]) / TILE)) & 1];
    const fade = Math.min(1, (x * x + y * y) / 4);
    depths[at] = -away * axes[1][2];
    for (let channel = 0; channel < 3; channel++) pixels[4 * at + channel] = tile[channel] + fade * (paper[channel] - tile[channel]);
    pixels[4 * at + 3] = 255;
  }
  return { pixels, depths };
}

function drawPicture(canvas, triangles, view, ground) {
  const image = new ImageData(ground.pixels.slice(), PICTURE.width), depths = ground.depths.slice();
  const light = [0, 1, 2].map((axis) => dot(LIGHT, view.axes.map((direction) => direction[axis])));
  const shadow = channels(colours.shadow);
  const shade = (normal) => 0.68 + 0.3 * dot(normal, light) * Math.sign(dot(normal, view.axes[2])) + 0.15 * Math.abs(dot(normal, view.axes[2]));
  for (const { points, normals, colour } of triangles) {
    fill(image.data, depths, points.map(([x, y, z]) => view.project([x + z * SLANT[0], y + z * SLANT[1], 0.001])), [1, 1, 1], shadow);
    fill(image.data, depths, points.map(view.project), normals.map(shade), colour);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
