// The table of all pages. Only the rows in sight exist.

const TABLE_ROWS = 25;

const COLUMNS = [
  { name: "URL", values: pages.url, cell: (page) => pageButton(page, shortUrl(pages.url[page])) },
  {
    name: "Title",
    values: pages.title,
    cell: (page) => make("span.clip", { title: pages.title[page] }, pages.title[page]),
  },
  {
    name: "Status",
    values: pages.status,
    style: "number",
    cell: (page) => badge(pages.status[page], pages.state[page]),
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
];

class PageTable {
  constructor(section) {
    this.query = make("input", {
      type: "search",
      placeholder: "Search titles and URLs",
      ariaLabel: "Search all pages",
    });
    this.query.oninput = () => this.filter();
    this.headers = new Map(COLUMNS.map((column) => [column, this.header(column)]));
    this.body = make("tbody");
    this.position = make("span.soft", { role: "status" });
    this.previous = make("button", { onclick: () => this.turnTo(this.first - TABLE_ROWS) }, "Previous");
    this.next = make("button", { onclick: () => this.turnTo(this.first + TABLE_ROWS) }, "Next");
    const table = make("table", {}, make("thead", {}, make("tr", {}, ...this.headers.values())), this.body);
    const pager = make("div.pager", {}, this.position, this.previous, this.next);
    section.append(card("", this.query, make("div.scrolls", {}, table), pager));
    this.sortBy(COLUMNS.find(({ name }) => name === "Depth"));
  }

  header(column) {
    const button = make("button.link", { onclick: () => this.sortBy(column) }, column.name);
    return make(`th.${column.style ?? ""}`, { scope: "col" }, button);
  }

  sortBy(column) {
    this.falls = column === this.column ? !this.falls : Boolean(column.falls);
    this.column = column;
    for (const header of this.headers.values()) header.ariaSort = null;
    this.headers.get(column).ariaSort = this.falls ? "descending" : "ascending";
    const keys = column.values.map((value) => (value === "" ? null : (value?.toLowerCase?.() ?? value)));
    const direction = this.falls ? -1 : 1;
    const emptyLast = (a, b) => (keys[a] === null) - (keys[b] === null);
    this.sorted = [...allPages].sort(
      (a, b) => emptyLast(a, b) || direction * ((keys[a] > keys[b]) - (keys[a] < keys[b])),
    );
    this.filter();
  }

  filter() {
    this.matches = search(this.query.value, this.sorted);
    this.turnTo(0);
  }

  turnTo(first) {
    const total = this.matches.length;
    if (first < 0 || (first && first >= total)) return;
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
