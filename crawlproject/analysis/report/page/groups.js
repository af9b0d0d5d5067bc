// Divides the site into groups, so that no picture holds more than a person can read.

const MOST_ITEMS = 80;
const ROOMY = 45; // folders are unfolded while a picture stays below this
const KEPT_ITEMS = 30; // of too many; the others go into alphabetical ranges
const MOST_RANGES = 30;
const SMALLEST_FAMILY = 6;
const FOLDER = /^[^/?]*\//;
const FIRST_WORD = /^[^-_?=&:]*[-_?=&:]/;

const addressOf = (page) => pages.url[page].slice(pages.url[page].indexOf("//") + 2);

/** One page, or several that open as a picture of their own. `name` is the start of their addresses. */
class Group {
  constructor(members, name, lastName = null) {
    Object.assign(this, { members, name, lastName });
    this.isPage = members.length === 1;
    if (this.isPage) this.name = addressOf(members[0]);
  }

  /** That of its middle page. */
  get depth() {
    const depths = this.members.map((page) => pages.depth[page]).filter((depth) => depth !== null);
    return (this.middleDepth ??= Uint32Array.from(depths).sort()[(depths.length - 1) >> 1] ?? null);
  }

  get folder() {
    return (this.sharedFolder ??= sharedStart(this.members, FOLDER));
  }

  get items() {
    return (this.divided ??= divide(this));
  }

  labelIn(outer) {
    const within = (name) => readable(name.slice(outer.folder.length));
    const stem = (name) => within(name).replace(/\.html?$/, "") || "index";
    if (this.isPage) return stem(this.name);
    if (this.isApart) return this.label;
    if (this.lastName) return rangeName(stem(this.name), stem(this.lastName));
    return within(this.name) + (this.name.endsWith("/") ? "" : "*");
  }
}

/** The longest start that all these addresses share, in whole parts. */
function sharedStart(members, part, shared = "") {
  const first = members.length ? addressOf(members[0]) : "";
  for (;;) {
    const next = part.exec(first.slice(shared.length))?.[0];
    if (!next || !members.every((page) => addressOf(page).startsWith(shared + next))) return shared;
    shared += next;
  }
}

/** Pages that share the next part of their address after `shared` form a group. */
function split(members, shared, part, smallest = 2) {
  const named = new Map();
  for (const page of members) {
    const next = part.exec(addressOf(page).slice(shared.length))?.[0] ?? "";
    (named.get(next) ?? named.set(next, []).get(next)).push(page);
  }
  return [...named].flatMap(([next, alike]) =>
    next && alike.length >= smallest
      ? [new Group(alike, shared + next)]
      : alike.map((page) => new Group([page])),
  );
}

function divide({ members, folder }) {
  if (members.length <= MOST_ITEMS) return members.map((page) => new Group([page]));
  let items = split(members, folder, FOLDER);
  const loose = items.filter((item) => item.isPage).map((item) => item.members[0]);
  if (loose.length > KEPT_ITEMS) {
    // A flat site often has its sections in its names, as in sql-select.html.
    const families = split(loose, sharedStart(loose, FIRST_WORD, folder), FIRST_WORD, SMALLEST_FAMILY);
    items = items.filter((item) => !item.isPage).concat(families);
  }
  return items.length > MOST_ITEMS ? withRanges(items) : unfolded(items);
}

function unfolded(items) {
  const large = items.filter(({ members }) => members.length > MOST_ITEMS);
  for (const item of large.sort((a, b) => b.members.length - a.members.length)) {
    const inner = split(item.members, item.folder, FOLDER);
    if (items.length + inner.length <= ROOMY)
      return unfolded([...items.filter((other) => other !== item), ...inner]);
  }
  return items;
}

function withRanges(items) {
  const holdsStart = ({ members }) => members.some((page) => pages.depth[page] === 0);
  items.sort(
    (a, b) =>
      holdsStart(b) - holdsStart(a) ||
      b.members.length - a.members.length ||
      byInDegree(a.members[0], b.members[0]),
  );
  const rest = items.splice(KEPT_ITEMS).sort((a, b) => a.members[0] - b.members[0]);
  const count = Math.min(MOST_RANGES, Math.ceil(rest.length / ROOMY));
  for (let place = 0; place < count; place++) {
    const range = rest.slice((place * rest.length) / count, ((place + 1) * rest.length) / count);
    items.push(
      new Group(
        range.flatMap((item) => item.members),
        range[0].name,
        range.at(-1).name,
      ),
    );
  }
  return items;
}

/** A group's items as nodes, and the links between them. A folder's in-degree counts the pages that link to any in it. */
function graphOf(group) {
  const { items } = group;
  const nodeOf = new Int32Array(allPages.length).fill(-1);
  items.forEach((item, node) => item.members.forEach((page) => (nodeOf[page] = node)));
  const weights = items.map(() => items.map(() => 0));
  const inDegrees = items.map(() => 0);
  const lastSource = items.map(() => -1);
  pages.links.forEach((targets, source) => {
    const from = nodeOf[source];
    for (const target of targets) {
      const to = nodeOf[items[nodeOf[target]]?.isApart ? destination(target) : target];
      if (to < 0) continue;
      if (from >= 0 && from !== to && !items[from].isApart && !items[to].isApart) weights[from][to]++;
      if (lastSource[to] !== source && pages.kind[source] !== "redirect") inDegrees[to]++;
      lastSource[to] = source;
    }
  });
  const nodes = items.map((item, node) => ({
    item,
    label: item.labelIn(group),
    inDegree: item.isPage ? pages.inDegree[item.members[0]] : inDegrees[node],
  }));
  return { nodes, weights, nodeOf };
}
