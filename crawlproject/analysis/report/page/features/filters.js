// The menu that narrows the table to one kind of URL, or to one status.
/* global pages, allPages, realPages, otherKinds, make, number */
/* exported statusMenu, hasStatus */

function statusMenu(onchange) {
  const option = (value, label, count) => make("option", { value }, `${label} (${number(count)})`);
  const counts = new Map();
  for (const status of pages.status) counts.set(status, (counts.get(status) ?? 0) + 1);
  const kinds = [{ kind: "page", label: "Pages", members: realPages }, ...otherKinds];
  return make(
    "select",
    { ariaLabel: "Filter by status", onchange },
    option("", "All URLs", allPages.length),
    kinds.map(({ kind, label, members }) => option(kind, label, members.length)),
    make(
      "optgroup",
      { label: "Status" },
      [...counts].sort().map(([status, count]) => option(status, status, count)),
    ),
  );
}

const hasStatus = (choice) => (page) => !choice || pages.kind[page] === choice || pages.status[page] === choice;
