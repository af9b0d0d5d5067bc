// What the last update changed, and what it held back.
/* global crawl, byId, make, card, note, soft, code, rows, disclosure, growingList, counted, number, liveLink */
/* exported showChanges */

const FEW_CHANGES = 5;

function changeRow([kind, url, title, other, reason]) {
  if (other) return [liveLink(url), " ", soft("→"), " ", liveLink(other)];
  const isFault = ["gone", "newly broken"].includes(kind);
  return [liveLink(url), title && make("q", {}, title), isFault && reason && soft(reason)];
}

function changesOfKind([kind, count, listed]) {
  const name = kind.replace("link", "links").replace(/^./, (letter) => letter.toUpperCase());
  const rest = count - listed.length;
  const list = () =>
    make(
      "div",
      {},
      growingList(listed, changeRow),
      rest && note(`and ${number(rest)} more, which `, code(`${crawl.program} diff`), " lists"),
    );
  return disclosure(make("summary", {}, make("b", {}, name), soft(number(count))), list, count <= FEW_CHANGES);
}

function heldBack() {
  return make(
    "div.notice",
    {},
    make("strong", {}, `${counted(crawl.held.length, "URL")} held back. `),
    "The saved versions were kept; ",
    code("-a force=yes"),
    " accepts the new ones.",
    rows(crawl.held, ([url, cause]) => [liveLink(url), " ", soft(cause)]),
  );
}

function showChanges() {
  const { changes, held } = crawl;
  if (!changes && !held.length) return;
  const section = byId("changes");
  for (const element of [section, document.querySelector("nav [href='#changes']")]) element.hidden = false;
  const found = changes && (changes.length ? rows(changes, changesOfKind) : note("Nothing changed."));
  section.append(card("", held.length && heldBack(), found));
}
