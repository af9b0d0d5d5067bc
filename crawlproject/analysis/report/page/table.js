// The table of all pages. Only the rows in sight exist.

const TABLE_ROWS = 25;

const textColumn = (name, values) => ({
  name,
  values,
  cell: (page) => make("span.clip", { title: values[page] }, values[page]),
});

const COLUMNS = [
  { name: "URL", values: pages.url, cell: (page) => pageButton(page, keepEnd(shortUrl(pages.url[page]))) },
  textColumn("Title", pages.title),
  {
    name: "Status",
    values: pages.status,
    style: "number",
    cell: (page) => badge(pages.status[page], pages.kind[page]),
  },
  { name: "Depth", values: pages.depth, style: "number", cell: (page) => String(pages.depth[page] ?? "–") },
  {
    name: "In-degree",
    values: pages.inDegree,
    style: "number",
    falls: true,
    cell: (page) => number(pages.inDegree[page]),
  },
  { name: "PageRank", values: pages.rank, style: "number", falls: true, cell: rankText },
  {
    name: "Size",
    values: pages.size,
    style: "number",
    falls: true,
    cell: (page) => pages.size[page] !== null && sizeText(pages.size[page]),
  },
  textColumn("First heading", pages.heading),
  textColumn("Description", pages.description),
  {
    name: "Canonical",
    values: pages.canonical,
    cell: (page) =>
      Object.assign(keepEnd(shortUrl(pages.canonical[page])), { title: pages.canonical[page] }),
  },
  textColumn("Robots", pages.robots),
];

class PageTable {
  constructor(section) {
    this.query = make("input", {
      type: "search",
      placeholder: "Search titles and URLs",
      ariaLabel: "Search all pages",
    });
    this.query.oninput = () => this.place.type(this.query.value, { first: 0 });
    this.status = statusMenu(() => this.place.go({ status: this.status.value, first: 0 }));
    this.headers = new Map(COLUMNS.map((column) => [column, this.header(column)]));
    this.body = make("tbody");
    this.position = make("span.soft", { role: "status" });
    this.previous = make("button", { onclick: () => this.turnTo(this.first - TABLE_ROWS) }, "Previous");
    this.next = make("button", { onclick: () => this.turnTo(this.first + TABLE_ROWS) }, "Next");
    const table = make("table", {}, make("thead", {}, make("tr", {}, ...this.headers.values())), this.body);
    const pager = make("div.pager", {}, this.position, this.previous, this.next);
    this.scroller = make("div.scrolls", {}, table);
    section.append(card("", make("div.controls", {}, this.query, this.status), this.scroller, pager));
    const initial = { query: "", status: "", sort: null, falls: false, first: 0 };
    this.place = new Place("table", initial, (state) => this.show(state));
    this.place.begin();
  }

  /** Until the reader sorts, the order is by depth, and a search's best matches come first. */
  show({ query, status, sort, falls, first }) {
    this.query.value = query;
    this.status.value = status;
    const column = COLUMNS.find(({ name }) => name === (sort ?? "Depth"));
    const isNewOrder = column !== this.column || falls !== this.falls;
    if (isNewOrder) this.sortBy(column, falls);
    this.matches = search(query, this.sorted).filter(hasStatus(status));
    if (query && !sort) this.matches.sort(byRelevance(query, () => 0));
    this.showRows(first < this.matches.length ? first : 0);
    if (isNewOrder) this.reveal(this.headers.get(column));
  }

  /** The URL stays in place, so a narrow window shows it beside this column. */
  reveal(header) {
    const [box, cell] = [this.scroller, header].map((element) => element.getBoundingClientRect());
    const left = this.headers.get(COLUMNS[0]).getBoundingClientRect().right;
    if (header.cellIndex && (cell.left < left || cell.right > box.right))
      this.scroller.scrollLeft += cell.left < left ? cell.left - left : cell.right - box.right;
  }

  header(column) {
    const onclick = () => {
      const falls = column === this.column ? !this.falls : Boolean(column.falls);
      this.place.go({ sort: column.name, falls, first: 0 });
    };
    const button = make("button.link", { onclick }, column.name);
    return make(`th.${column.style ?? ""}`, { scope: "col" }, button);
  }

  sortBy(column, falls) {
    Object.assign(this, { column, falls });
    for (const header of this.headers.values()) header.ariaSort = null;
    this.headers.get(column).ariaSort = this.falls ? "descending" : "ascending";
    const keys = column.values.map((value) => (value === "" ? null : (value?.toLowerCase?.() ?? value)));
    const direction = this.falls ? -1 : 1;
    const emptyLast = (a, b) => (keys[a] === null) - (keys[b] === null);
    this.sorted = [...allPages].sort(
      (a, b) => emptyLast(a, b) || direction * ((keys[a] > keys[b]) - (keys[a] < keys[b])),
    );
  }

  turnTo(first) {
    if (first >= 0 && first < this.matches.length) this.place.go({ first });
  }

  showRows(first) {
    const total = this.matches.length;
    this.first = first;
    const shown = this.matches.slice(first, first + TABLE_ROWS);
    const row = (page) =>
      make(
        "tr",
        {},
        COLUMNS.map(({ style, cell }) => make(`td.${style ?? ""}`, {}, cell(page))),
      );
    this.body.replaceChildren(...shown.map(row));
    const last = first + shown.length;
    this.position.textContent = total
      ? `${number(first + 1)}–${number(last)} of ${number(total)}`
      : "No page matches.";
    // A disabled button would lose the keyboard's focus.
    this.previous.ariaDisabled = first === 0;
    this.next.ariaDisabled = last === total;
  }
}
