// Building blocks. A site's text enters the page only through `make`, and so only as text.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

/** `make("a.soft", {href}, "text")`. Children that are false or empty are left out. */
function make(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter(Boolean));
  return element;
}

const soft = (...children) => make("span.soft", {}, ...children);
const note = (...children) => make("p.soft", {}, ...children);
const code = (text) => make("code", {}, text);
const card = (title, ...children) => make("div.card", {}, title && make("h3", {}, title), ...children);

function shortened(text, most) {
  const letters = [...text];
  return letters.length <= most
    ? text
    : `${letters.slice(0, most / 2 - 1).join("")}…${letters.slice(-most / 2).join("")}`;
}

function sizeText(bytes) {
  const [unit, scale] =
    [
      ["GB", 1e9],
      ["MB", 1e6],
      ["kB", 1e3],
    ].find(([, scale]) => bytes >= scale) ?? [];
  return unit ? `${(bytes / scale).toFixed(1)} ${unit}` : `${bytes} B`;
}

/** A list that builds its rows only as they are asked for, so that its length costs nothing. */
function growingList(items, row, first = 10) {
  const list = make("ul");
  const more = make("button.more");
  const grow = (count) => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + count).map((item) => make("li", {}, row(item))));
    const left = items.length - list.children.length;
    more.textContent = `Show more (${number(left)})`;
    if (!left) more.remove();
    return list.children[shown];
  };
  more.onclick = () => {
    const added = grow(Math.max(100, list.children.length));
    added.tabIndex = -1;
    added.focus({ preventScroll: true });
  };
  const whole = make("div", {}, list, more);
  grow(items.length === first + 1 ? items.length : first);
  return whole;
}

/** `content` is called when it is first opened. */
function disclosure(summary, content, open = false) {
  const details = make("details", { open }, summary, open && content());
  details.ontoggle = () => details.children.length === 1 && details.append(content());
  return details;
}

function bar(label, text, share, colour, tag = "div") {
  const line = make("i");
  line.style.width = `${share * 100}%`;
  if (colour) line.style.color = colour;
  const name = typeof label === "string" ? make("span.clip", { title: label }, label) : label;
  return make(`${tag}.bar`, {}, line, name, make("span.number", {}, text));
}
