// Only some of a crawl's URLs are pages that exist. The others are counted, drawn and filtered apart.
/* global pages, allPages, counted, number, Group, divide, sharedStart, FOLDER, MOST_ITEMS */
/* exported realPages, otherKinds, countText, siteGroup, destination, referrersOf */

const OTHER_KINDS = {
  file: ["Files", (count) => counted(count, "file")],
  unfetched: ["Not fetched", (count) => `${number(count)} not fetched`],
  redirect: ["Redirects", (count) => counted(count, "redirect")],
  failed: ["Failed", (count) => `${number(count)} failed`],
};

const ofKind = (kind) => allPages.filter((page) => pages.kind[page] === kind);
const realPages = ofKind("page");
const otherKinds = Object.entries(OTHER_KINDS)
  .map(([kind, [label, text]]) => ({ kind, label, text, members: ofKind(kind) }))
  .filter(({ members }) => members.length);

function countText(members) {
  const real = members.filter((page) => pages.kind[page] === "page").length;
  if (real === members.length) return counted(real, "page");
  if (!real) return counted(members.length, "URL");
  return `${counted(real, "page")} and ${counted(members.length - real, "other URL")}`;
}

/** The whole site. Its folders hold real pages only, and each other kind of URL is one group. */
function siteGroup() {
  const site = new Group(allPages, "");
  if (allPages.length > MOST_ITEMS) {
    const apart = otherKinds.map(({ members, label }) =>
      Object.assign(new Group(members, label), { label, isApart: members.length > 1 }),
    );
    site.divided = [...divide({ members: realPages, folder: sharedStart(realPages, FOLDER) }), ...apart];
  }
  return site;
}

/** Where a URL's redirects end. For any other URL, and for a loop, that is the URL itself. */
function destination(page) {
  if (pages.kind[page] !== "redirect") return page;
  const seen = new Set();
  let step = page;
  while (pages.kind[step] === "redirect" && pages.links[step].length) {
    if (seen.has(step)) return page;
    seen.add(step);
    [step] = pages.links[step];
  }
  return step;
}

/** The pages that link here, directly or through redirects, and those redirects. */
function referrersOf(page) {
  const redirects = allPages.filter((other) => other !== page && destination(other) === page);
  const entrances = new Set([page, ...redirects]);
  const sources = allPages.filter(
    (source) =>
      source !== page &&
      pages.kind[source] !== "redirect" &&
      pages.links[source].some((target) => entrances.has(target)),
  );
  return { sources, redirects };
}
