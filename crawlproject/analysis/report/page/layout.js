// Places a picture's nodes, in pixels. The same graph always gets the same places.

const LINKS_A_NODE = 2;
const FEW_LINKS = 150;
const ROUNDS = 250;
const LABEL_HEIGHT = 16;
const MARGIN = 10;

/** The pairs to draw. In a dense graph each node keeps those of its links that say most about it. */
function mainLinks(weights) {
  const between = (a, b) => weights[a][b] + weights[b][a];
  const nodes = [...weights.keys()];
  const pairs = nodes.flatMap((a) => nodes.filter((b) => a < b && between(a, b)).map((b) => [a, b]));
  if (pairs.length <= Math.min(FEW_LINKS, 3 * nodes.length)) return { pairs, isAll: true };
  // A link to a page that everything links to, as in a menu, says little.
  const totals = nodes.map((a) => sum(nodes.map((b) => between(a, b))));
  const best = nodes.map((a) => {
    const telling = (b) => between(a, b) / Math.sqrt(totals[b] || 1);
    return [...nodes].sort((b, c) => telling(c) - telling(b)).slice(0, LINKS_A_NODE);
  });
  const isBest = ([a, b]) => best[a].includes(b) || best[b].includes(a);
  pairs.sort((one, other) => isBest(other) - isBest(one) || between(...other) - between(...one));
  // As in Kruskal's algorithm, the heaviest of the others join what would seem to be islands.
  let islands = nodes;
  const joins = ([a, b]) => {
    const [one, other] = [islands[a], islands[b]];
    if (one !== other) islands = islands.map((island) => (island === other ? one : island));
    return one !== other;
  };
  return { pairs: pairs.filter((pair) => joins(pair) || isBest(pair)), isAll: false };
}

/** Gives each node `x` and `y`. It must have `size` and `labelWidth`. */
function layOut(nodes, pairs, width, height) {
  const goldenAngle = Math.PI * (3 - Math.sqrt(5));
  [...nodes]
    .sort((a, b) => b.inDegree - a.inDegree)
    .forEach((node, place) => {
      node.x = Math.sqrt(place) * Math.cos(place * goldenAngle);
      node.y = Math.sqrt(place) * Math.sin(place * goldenAngle);
    });
  for (let round = 0; round < ROUNDS; round++) applyForces(nodes, pairs, 1 - round / ROUNDS);
  const fill = Math.min(0.9, 0.3 + nodes.length / 30);
  stretch(nodes, "x", width, fill);
  stretch(nodes, "y", height, fill);
  for (let round = 0; round < ROUNDS; round++) separate(nodes, width, height);
}

/** Fruchterman and Reingold's forces, with a pull to the middle that holds unlinked nodes near. */
function applyForces(nodes, pairs, longestStep) {
  const forces = nodes.map(({ x, y }) => ({ x: -x, y: -y }));
  const push = (a, b, strength) => {
    const x = nodes[a].x - nodes[b].x;
    const y = nodes[a].y - nodes[b].y;
    const factor = strength(Math.sqrt(x * x + y * y) + 0.01);
    forces[a].x += x * factor;
    forces[a].y += y * factor;
    forces[b].x -= x * factor;
    forces[b].y -= y * factor;
  };
  const repulsion = (distance) => 1 / (distance * distance);
  const attraction = (distance) => -distance / 3;
  for (let a = 0; a < nodes.length; a++) for (let b = 0; b < a; b++) push(a, b, repulsion);
  for (const [a, b] of pairs) push(a, b, attraction);
  forces.forEach(({ x, y }, node) => {
    const scale = Math.min(0.2, longestStep / (Math.hypot(x, y) + 0.01));
    nodes[node].x += x * scale;
    nodes[node].y += y * scale;
  });
}

function stretch(nodes, axis, length, fill) {
  const values = nodes.map((node) => node[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  for (const node of nodes)
    node[axis] = length * (0.5 + (fill * (node[axis] - (low + high) / 2)) / (high - low || 1));
}

/** Moves apart the nodes that overlap, each with its label below it. */
function separate(nodes, width, height) {
  const breadth = (node) => Math.max(node.size, node.labelWidth);
  for (const [place, a] of nodes.entries()) {
    for (const b of nodes.slice(0, place)) {
      const across = (breadth(a) + breadth(b)) / 2 + MARGIN - Math.abs(a.x - b.x);
      const down = (a.size + b.size) / 2 + LABEL_HEIGHT + MARGIN - Math.abs(a.y - b.y);
      if (across <= 0 || down <= 0) continue;
      const axis = across < down * 1.5 ? "x" : "y";
      const step = ((axis === "x" ? across : down) / 2) * (a[axis] < b[axis] ? -1 : 1);
      a[axis] += step;
      b[axis] -= step;
    }
  }
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  for (const node of nodes) {
    node.x = clamp(node.x, breadth(node) / 2 + MARGIN, width - breadth(node) / 2 - MARGIN);
    node.y = clamp(node.y, node.size / 2 + MARGIN, height - node.size / 2 - LABEL_HEIGHT - MARGIN);
  }
}
