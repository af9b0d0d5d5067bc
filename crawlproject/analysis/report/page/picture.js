// Draws one graph with plotly.js, which also does the panning, zooming and hovering.

const LABEL_FONT = { size: 11, family: "system-ui, sans-serif" };
const LONGEST_LABEL = 24;
const NODE_SIZES = [9, 38];
const ZOOM_STEP = 1.4;
const PAN_STEP = 0.12;
const PLOTLY_CONFIG = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };

// Plotly reads tags and entities in its labels.
const plain = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const themed = (variable) => getComputedStyle(document.documentElement).getPropertyValue(variable).trim();

const isFailed = ({ item }) => item.isPage && pages.kind[item.members[0]] === "failed";

class Picture {
  constructor(element, onPick, onLook) {
    Object.assign(this, { element, onLook });
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `${LABEL_FONT.size}px ${LABEL_FONT.family}`;
    Plotly.newPlot(element, [], {}, PLOTLY_CONFIG);
    const isRepeat = watchDoubleClicks(element);
    element.on("plotly_click", ({ points }) => isRepeat() || onPick(this.graph.nodes[points[0].pointIndex].item));
    onPinch(element, (factor, point) => this.zoom(factor, point));
    element.on("plotly_relayout", () => this.look(element.layout.xaxis.range, element.layout.yaxis.range));
    element.addEventListener("keydown", (event) => this.onKey(event));
    // The wheel scrolls the report until the picture has been clicked or tabbed to.
    const passWheel = (event) =>
      document.activeElement === element || event.ctrlKey || event.stopPropagation();
    element.addEventListener("wheel", passWheel, { capture: true, passive: true });
    element.addEventListener("pointerdown", () =>
      element.focus({ preventScroll: true, focusVisible: false }),
    );
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
    new ResizeObserver(() => this.graph && element.clientWidth !== this.width && this.arrange()).observe(
      element,
    );
  }

  show(graph) {
    Object.assign(this, { graph, links: mainLinks(graph.weights), route: [], chosen: -1, found: null });
    const weight = ({ item, inDegree }) => (item.isApart ? 0 : inDegree);
    const most = largest(graph.nodes.map(weight)) || 1;
    const [smallest, biggest] = NODE_SIZES;
    for (const node of graph.nodes) {
      node.size = smallest + (biggest - smallest) * Math.sqrt(weight(node) / most);
      node.text = shortened(node.label, LONGEST_LABEL);
      node.labelWidth = this.ruler.measureText(node.text).width;
    }
    this.arrange();
  }

  /** Singles out a page with its route, or the pages that a search found, or with neither nothing. */
  mark({ page = null, found = null }) {
    const { nodeOf } = this.graph;
    this.chosen = page === null ? -1 : nodeOf[page];
    this.route = page === null ? [] : routeTo(page).map((step) => nodeOf[step]);
    this.found = found && new Set(found.map((match) => nodeOf[match]));
    this.draw();
  }

  arrange() {
    this.width = this.element.clientWidth;
    this.height = this.element.clientHeight;
    layOut(this.graph.nodes, this.links.pairs, this.width, this.height);
    this.fit();
  }

  fit() {
    this.look([0, this.width], [this.height, 0]);
  }

  /** The point that stays in place is given as shares of the width and the height. */
  zoom(factor, [right, below] = [0.5, 0.5]) {
    const scaled = ([from, to], share) => {
      const fixed = from + (to - from) * share;
      return [from, to].map((end) => fixed + (end - fixed) / factor);
    };
    this.look(scaled(this.across, right), scaled(this.down, 1 - below));
  }

  pan(right, up) {
    const moved = ([from, to], steps) => [from, to].map((end) => end + (to - from) * steps * PAN_STEP);
    this.look(moved(this.across, right), moved(this.down, up));
  }

  look(across, down) {
    Object.assign(this, { across: limitedView(across, this.width), down: limitedView(down, this.height) });
    this.draw();
    this.onLook();
  }

  /** What is in sight, as shares of the picture, so that it holds in a window of another size. */
  get view() {
    return [this.across.map((x) => x / this.width), this.down.map((y) => y / this.height)];
  }

  set view([across, down]) {
    this.look(
      across.map((x) => x * this.width),
      down.map((y) => y * this.height),
    );
  }

  onKey(event) {
    const action = {
      ArrowLeft: () => this.pan(-1, 0),
      ArrowRight: () => this.pan(1, 0),
      ArrowUp: () => this.pan(0, 1),
      ArrowDown: () => this.pan(0, -1),
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  draw() {
    const layout = {
      width: this.width,
      height: this.height,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false, range: [...this.across] },
      yaxis: { visible: false, range: [...this.down] },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      dragmode: "pan",
      hovermode: "closest",
      hoverlabel: {
        bgcolor: themed("--card"),
        bordercolor: themed("--edge"),
        align: "left",
        font: { ...LABEL_FONT, size: 13, color: themed("--ink") },
      },
    };
    Plotly.react(this.element, [...this.lineTraces(), this.nodeTrace()], layout, PLOTLY_CONFIG);
  }

  lineTraces() {
    const {
      graph: { weights },
      chosen,
      route,
    } = this;
    const others = chosen < 0 ? [] : [...weights.keys()];
    const steps = route.slice(1).map((to, place) => [route[place], to]);
    return [
      this.lines(this.links.pairs, chosen < 0 && !this.found ? "--edge" : "--line", 1, 0),
      this.lines(
        others.filter((from) => weights[from][chosen]).map((from) => [from, chosen]),
        "--inward",
        1,
        8,
      ),
      this.lines(
        others.filter((to) => weights[chosen][to]).map((to) => [chosen, to]),
        "--accent",
        1,
        8,
      ),
      this.lines(
        steps.filter(([from, to]) => from >= 0 && to >= 0 && from !== to),
        "--ink",
        3,
        13,
      ),
    ];
  }

  lines(pairs, colour, width, arrowSize) {
    const { nodes } = this.graph;
    const along = (axis) =>
      pairs.flatMap(([a, b]) => [
        nodes[a][axis],
        0.4 * nodes[a][axis] + 0.6 * nodes[b][axis],
        nodes[b][axis],
        null,
      ]);
    const size = pairs.flatMap(() => [0, arrowSize, 0, 0]);
    return {
      x: along("x"),
      y: along("y"),
      mode: arrowSize ? "lines+markers" : "lines",
      hoverinfo: "skip",
      line: { color: themed(colour), width },
      marker: { symbol: "arrow", angleref: "previous", size, opacity: 1, line: { width: 0 } },
    };
  }

  nodeTrace() {
    const {
      graph: { nodes, weights },
      chosen,
    } = this;
    const isNear = (node) =>
      node === chosen || weights[chosen][node] || weights[node][chosen] || this.route.includes(node);
    const isLit = (node) => (this.found ? this.found.has(node) : chosen < 0 || isNear(node));
    const [ink, faint, paper] = ["--ink", "--depth-none", "--card"].map(themed);
    const labelled = this.roomForLabels();
    return {
      x: nodes.map((node) => node.x),
      y: nodes.map((node) => node.y),
      mode: "markers+text",
      text: nodes.map((node) => (labelled.includes(node) ? plain(node.text) : "")),
      textposition: "bottom center",
      textfont: {
        ...LABEL_FONT,
        color: nodes.map((_, node) => (isLit(node) ? ink : faint)),
        shadow: `0 0 3px ${paper}, 0 0 3px ${paper}`,
      },
      hovertext: nodes.map(tooltip),
      hoverinfo: "text",
      marker: {
        size: nodes.map((node) => node.size),
        symbol: nodes.map((node) => (isFailed(node) ? "x" : node.item.isPage ? "circle" : "square")),
        color: nodes.map(({ item }) => themed(depthVariable(item.isApart ? null : item.depth))),
        opacity: nodes.map((_, node) => (isLit(node) ? 1 : 0.2)),
        line: {
          color: nodes.map((_, node) => (node === chosen ? ink : paper)),
          width: nodes.map((_, node) => (node === chosen ? 3 : 1)),
        },
      },
    };
  }

  /** Where labels would overlap at this zoom, the chosen node or else the larger one keeps its own. */
  roomForLabels() {
    const { nodes } = this.graph;
    const zoom = this.width / (this.across[1] - this.across[0]);
    const overlap = (a, b) =>
      Math.abs(a.x - b.x) * zoom < (a.labelWidth + b.labelWidth) / 2 &&
      Math.abs((a.y - b.y) * zoom + (a.size - b.size) / 2) < LABEL_FONT.size;
    const kept = this.chosen < 0 ? [] : [nodes[this.chosen]];
    for (const node of [...nodes].sort((a, b) => b.size - a.size)) {
      if (!kept.some((other) => overlap(node, other))) kept.push(node);
    }
    return kept;
  }
}

function tooltip({ item, label, inDegree }) {
  const name = item.isPage ? pageName(item.members[0]) : label;
  const facts = item.isPage
    ? depthText(item.depth)
    : `${countText(item.members)}, typically ${depthText(item.depth)}`;
  return `<b>${plain(shortened(name, 70))}</b><br>${facts}<br>linked from ${counted(inDegree, "page")}`;
}
