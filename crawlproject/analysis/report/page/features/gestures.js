// What the drawing library lacks: a pinch, limits to the view, and a double-click that counts once.
/* exported limitedView, onPinch, watchDoubleClicks, ignoreSecondClicks */

const WIDEST_VIEW = 1.5; // times the picture
const NARROWEST_VIEW = 1 / 25;
const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The nearest range along one axis that has a sensible size and still shows the picture. */
function limitedView([from, to], length) {
  const span = Math.sign(to - from) * clamp(Math.abs(to - from), length * NARROWEST_VIEW, length * WIDEST_VIEW);
  const middle = clamp((from + to) / 2, 0, length);
  return [middle - span / 2, middle + span / 2];
}

/** `zoom` is given a factor, and the point between the fingers as shares of the element's size. */
function onPinch(element, zoom) {
  const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  let before = null;
  const follow = (event) => {
    const { touches } = event;
    if (touches.length < 2) {
      before = null;
      return;
    }
    // Otherwise the library would pan with the first finger, and the browser would zoom the page.
    event.stopPropagation();
    if (event.cancelable) event.preventDefault();
    if (before && spread(touches)) {
      const box = element.getBoundingClientRect();
      const between = (axis) => (touches[0][axis] + touches[1][axis]) / 2;
      const point = [(between("clientX") - box.left) / box.width, (between("clientY") - box.top) / box.height];
      zoom(spread(touches) / before, point);
    }
    before = spread(touches);
  };
  for (const type of ["touchstart", "touchmove", "touchend"]) {
    element.addEventListener(type, follow, { capture: true, passive: false });
  }
}

/** Returns a function that tells whether the latest press was no click of its own: a second one, or a pinch. */
function watchDoubleClicks(element) {
  let isRepeat = false;
  let lastTap = null;
  const onTouch = ({ touches, timeStamp }) => {
    const { clientX: x, clientY: y } = touches[0];
    const isSoon = lastTap && timeStamp - lastTap.timeStamp < DOUBLE_TAP.milliseconds;
    isRepeat = touches.length > 1 || (isSoon && Math.hypot(x - lastTap.x, y - lastTap.y) < DOUBLE_TAP.pixels);
    lastTap = { x, y, timeStamp };
  };
  element.addEventListener("mousedown", ({ detail }) => (isRepeat = detail > 1), { capture: true });
  element.addEventListener("touchstart", onTouch, { capture: true, passive: true });
  return () => isRepeat;
}

/** The first click of a double-click puts another button under the pointer. */
function ignoreSecondClicks(element) {
  element.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
}
