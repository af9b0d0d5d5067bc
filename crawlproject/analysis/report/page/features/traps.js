// The patterns of URLs that were left out as traps.
/* global crawl, byId, make, card, note, code, rows, counted, liveLink, shortUrl */
/* exported showTraps */

const FIRST_TRAPS = 3;

function trapRow([pattern, cause, count, example, option]) {
  return [
    make("h3", {}, make("bdi", {}, shortUrl(pattern))),
    note(`${counted(count, "URL")} such as `, liveLink(example), `: ${cause}.`),
    note("To include them: ", code(option)),
  ];
}

function showTraps() {
  if (!crawl.traps.length) return;
  const list = rows(crawl.traps, trapRow, FIRST_TRAPS);
  byId("overview").append(make("div.traps", {}, card("Left out as traps", list)));
}
