// Names by which a reader can tell rows and groups apart, and the order of a search's results.
/* global pages, make, shortUrl, byInDegree */
/* exported keepEnd, hasOwnTitle, distinctName, rangeName, byRelevance */

const LONGEST_RANGE_NAME = 24;
const LONGEST_WORD = 10;
const WORDS = /[^\p{L}\p{N}]*(?:\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{N}+|\p{L}+)|.+/gu;
// What parts a page's own title from the site's name, as in "List (Java SE 17)" or "Home | Shop".
const TITLE_BREAK = /\s+(?:[|·•–—:»-]+\s|\()/;

/** Text that loses its start where there is no room. URLs differ at their ends. */
const keepEnd = (text) => make("span.clip.end", {}, make("bdi", { dir: "ltr" }, text));

const titleCounts = new Map();
for (const title of pages.title) titleCounts.set(title, (titleCounts.get(title) ?? 0) + 1);

const hasOwnTitle = (page) => Boolean(pages.title[page]) && titleCounts.get(pages.title[page]) === 1;

const distinctName = (page) =>
  hasOwnTitle(page) ? make("span.clip", {}, pages.title[page]) : keepEnd(shortUrl(pages.url[page]));

/** As on a dictionary's spine: each end as far as the first word in which the two differ. */
function rangeName(first, last) {
  const ends = [first, last].map((name) => name.match(WORDS) ?? []);
  let same = 0;
  while (same < ends[0].length && ends[0][same] === ends[1][same]) same++;
  const shared = ends[0].slice(0, same).join("");
  const [from, to] = clipWords(ends.map((words) => [...(words[same] ?? "")]));
  const names = [`${shared}${from} – ${shared}${to}`, `${shared}${from} – …${to}`, `…${from} – …${to}`];
  return names.find((name) => !shared || name.length <= LONGEST_RANGE_NAME) ?? names.at(-1);
}

function clipWords(words) {
  const differsAt = words[0].findIndex((letter, place) => letter !== words[1][place]);
  const length = Math.max(LONGEST_WORD, differsAt + 1);
  return words.map((word) => (word.length > length + 1 ? `${word.slice(0, length).join("")}…` : word.join("")));
}

/** A comparison for `sort`: an exact title first, then an exact file name, then a title's start. */
function byRelevance(query, otherwise = byInDegree) {
  const wanted = query.trim().replace(/\s+/g, " ").toLowerCase();
  const distances = [];
  const measure = (page) => {
    const title = pages.title[page].toLowerCase();
    const path = shortUrl(pages.url[page]).toLowerCase();
    const tests = [
      title === wanted || path === wanted,
      title.split(TITLE_BREAK)[0] === wanted,
      path.replace(/\/$|\.html?$/, "").endsWith(`/${wanted}`),
      title.startsWith(wanted),
      title.includes(wanted),
      true,
    ];
    return tests.indexOf(true);
  };
  const distance = (page) => (distances[page] ??= measure(page));
  return (a, b) => distance(a) - distance(b) || otherwise(a, b);
}
