// Runs before the page's own scripts, and tells when they have come to rest.
// The files of this folder share one scope, and tab.py calls what they put on `crawl`.
/* exported select, watchesScrolling */

const crawl = (window[Symbol.for("crawl")] = {});

const QUIET_MS = 120;
const AWAITED_TIMER_MS = 600;
const SKIPPED_TIMER_MS = 10_000;
const TIMER_DEPTH = 3; // a longer chain of timers is an animation or a poll

const { setTimeout: startTimer, clearTimeout: stopTimer, fetch: request } = window;
const now = performance.now.bind(performance);
const sleep = (ms) => new Promise((done) => startTimer(done, ms));

const timers = new Map();
let timerDepth = 0;
let lastChange = 0;
let patience = 2_000;

window.setTimeout = (action, delay, ...values) => {
  const depth = timerDepth + 1;
  if (depth > TIMER_DEPTH || delay > SKIPPED_TIMER_MS) return startTimer(action, delay, ...values);
  const run = () => {
    timers.delete(id);
    timerDepth = depth;
    try {
      typeof action === "function" ? action.apply(window, values) : (0, eval)(action);
    } finally {
      timerDepth = 0;
    }
  };
  const id = startTimer(run, delay);
  timers.set(id, { run, delay: +delay || 0 });
  return id;
};
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(id);
  stopTimer(id);
};

const changes = new MutationObserver(() => (lastChange = now()));
const shadowRoots = [];
changes.observe(document, { childList: true, subtree: true });

const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  shadowRoots.push(root);
  changes.observe(root, { childList: true, subtree: true });
  return root;
};

let hasScrollWatcher = false;
for (const [owner, name, watches] of [
  [IntersectionObserver.prototype, "observe", () => true],
  [EventTarget.prototype, "addEventListener", (type) => /^scroll|^contentvisibility/.test(type)],
]) {
  const original = owner[name];
  owner[name] = function (...values) {
    hasScrollWatcher ||= watches(values[0]);
    return original.apply(this, values);
  };
}
const watchesScrolling = (box) =>
  hasScrollWatcher || [window, document, box].some((it) => it.onscroll ?? it.onscrollend);

const select = (selector) =>
  [document, ...shadowRoots.filter((root) => root.isConnected)].flatMap((root) => [
    ...root.querySelectorAll(selector),
  ]);

// Requests reach the crawl in order, so it has seen all earlier ones once it has answered this one.
const barrier = () => request("https://barrier.invalid/").catch(() => {});

crawl.quiet = async () => {
  await barrier();
  const began = (lastChange = now());
  const isBusy = () =>
    now() - lastChange < QUIET_MS ||
    document.readyState !== "complete" ||
    [...timers.values()].some((timer) => timer.delay <= AWAITED_TIMER_MS);
  while (isBusy()) {
    if (now() - began > patience) {
      if (document.readyState === "complete") patience = 2 * QUIET_MS; // this page never rests
      break;
    }
    await sleep(20);
  }
  await barrier();
};

// Nobody need wait for "you will be redirected in five seconds".
let skipsLeft = TIMER_DEPTH;
crawl.skipTimers = () => {
  const waiting = [...timers].filter(([, timer]) => timer.delay > AWAITED_TIMER_MS);
  if (!waiting.length || skipsLeft-- <= 0) return false;
  for (const [id, timer] of waiting.sort((a, b) => a[1].delay - b[1].delay)) {
    stopTimer(id);
    startTimer(() => timers.has(id) && timer.run());
  }
  return true;
};

for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "SharedWorker"]) delete window[name];
