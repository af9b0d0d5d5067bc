// A worker cannot start from `file:`, so it starts from a blob and asks the page for its files.
//
// `importScripts` cannot wait for a file. The worker is then started again with that file at hand, and is
// sent all its messages again.
/* global COPY */
import { fileAddresses } from "./addresses.js";
import { currentUrl } from "./page.js";
import { createObjectURL, isWeb, parseUrl, patchMethod } from "./patch.js";
import { readSaved } from "./twins.js";

const NativeWorker = self.Worker;
const MOST_REPLAYED = 1000;
const scriptBlobs = new Map();
let workerAddress;

async function workerFile(url) {
  if (isWeb(url)) return readSaved(url);
  const blob = scriptBlobs.get(url.href) ?? (await (await fetch(url)).blob());
  return { url: url.href, type: blob.type, body: await blob.text() };
}

class StandInWorker extends EventTarget {
  onmessage = null;
  onmessageerror = null;
  onerror = null;
  #settings;
  #worker;
  #sent = [];
  #delivered = 0;

  constructor(target, options = {}) {
    super();
    const url = fileAddresses.resolve(`${target}`);
    if (!url) throw new DOMException(`${target} is not a URL`, "SyntaxError");
    const base = isWeb(url) ? url.href : currentUrl().href;
    this.#settings = {
      url: url.href,
      base,
      isModule: options.type === "module",
      name: options.name,
      files: new Map(),
    };
    for (const type of ["message", "messageerror", "error"]) {
      this.addEventListener(type, (event) => this[`on${type}`]?.(event));
    }
    this.#start();
  }

  postMessage(message, options) {
    const transfer = (Array.isArray(options) ? options : options?.transfer) ?? [];
    // Buffers are copied, not moved, so that they can be sent again. Ports and canvases cannot be.
    const moved = transfer.filter((it) => !(it instanceof ArrayBuffer));
    if (!moved.length && this.#sent.length < MOST_REPLAYED) this.#sent.push(structuredClone(message));
    this.#worker?.postMessage(message, moved);
  }

  terminate() {
    this.#worker?.terminate();
    this.#worker = null;
  }

  #start() {
    workerAddress ??= createObjectURL(new Blob([COPY.worker], { type: "text/javascript" }));
    const worker = (this.#worker = new NativeWorker(workerAddress, { name: this.#settings.name }));
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data, ports }) => this.#answer(worker, data, ports[0]);
    let repeats = this.#delivered;
    worker.onmessage = ({ data, ports }) => {
      if (repeats-- > 0) return;
      this.#delivered++;
      this.dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
    };
    worker.onerror = (event) => this.dispatchEvent(new ErrorEvent("error", event));
    worker.postMessage(this.#settings, [port2]);
    for (const message of this.#sent) worker.postMessage(message);
  }

  /** With a port, the worker waits for the file. Without, it has halted until it is started with the files. */
  async #answer(worker, urls, port) {
    const files = await Promise.all(urls.map((url) => workerFile(parseUrl(url)).catch(() => null)));
    if (port) return port.postMessage(files[0]);
    if (worker !== this.#worker) return;
    urls.forEach((url, index) => this.#settings.files.set(url, files[index]));
    worker.terminate();
    this.#start();
  }
}

export function installWorkers() {
  // A page may revoke its blob right after `new Worker`, before the worker has asked for it.
  patchMethod(URL, "createObjectURL", (create, blob) => {
    const address = create(blob);
    if (blob instanceof Blob) scriptBlobs.set(address, blob);
    return address;
  });
  patchMethod(URL, "revokeObjectURL", (revoke, address) => {
    setTimeout(() => scriptBlobs.delete(address), 60_000);
    revoke(address);
  });
  self.Worker = StandInWorker;
  // Libraries fall back to a plain worker where this is missing.
  delete self.SharedWorker;
}
