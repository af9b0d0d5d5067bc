// Keeps scripts from the network by the ways that the runtime does not map: sockets, beacons and the like.
import { patchMethod } from "./patch.js";

const LOCAL = "'self' file: blob: data:";

/** With `isWhole`, the copy has all that its pages load, so no load at all may leave it. */
export function seal(isWhole) {
  const loads = `default-src ${LOCAL} 'unsafe-inline' 'unsafe-eval'; frame-src * ${LOCAL}`;
  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = isWhole ? loads : `connect-src ${LOCAL}`;
  // The policy stays when its element has gone.
  document.head?.appendChild(policy).remove();
  patchMethod(Navigator.prototype, "sendBeacon", () => false);
  // A service worker would outlive the copy and answer in its place. Pages expect a wait, not a refusal.
  patchMethod(self.ServiceWorkerContainer?.prototype, "register", () => new Promise(() => {}));
}
