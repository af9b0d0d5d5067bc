// `fetch` and `XMLHttpRequest`, answered from the copy. Pages and workers both use this.
import {
  createObjectURL,
  isWeb,
  parseUrl,
  patchConstructor,
  patchMethod,
  patchProperty,
  revokeObjectURL,
  withoutHash,
} from "./patch.js";

function answer(read, method, url) {
  if (/^(GET|HEAD)$/i.test(method)) return read(url, /^HEAD$/i.test(method));
  return Promise.reject(new TypeError(`A copy cannot ${method} to ${url.href}`));
}

function installFetch(resolve, read) {
  patchConstructor("Request", (input, ...rest) => [
    input instanceof Request ? input : (resolve(input) ?? input),
    ...rest,
  ]);
  patchMethod(self, "fetch", async (nativeFetch, input, options) => {
    const request = new Request(input, options);
    const url = parseUrl(request.url);
    if (!isWeb(url)) return nativeFetch(request);
    const file = await answer(read, request.method, url);
    request.signal.throwIfAborted();
    const body = new Blob([file.body]);
    const headers = { "Content-Type": file.type, "Content-Length": body.size };
    const response = new Response(request.method === "HEAD" ? null : body, { headers, statusText: "OK" });
    return Object.defineProperties(response, {
      url: { value: withoutHash(url.href) },
      type: { value: "basic" },
    });
  });
}

function failAsOffline(xhr, request) {
  request.hasFailed = true;
  if (!request.isAsync) throw new DOMException(`${request.url.href} cannot be read at once`, "NetworkError");
  for (const type of ["readystatechange", "error", "loadend"]) xhr.dispatchEvent(new ProgressEvent(type));
}

/** The request is opened anew on a blob, so that its events and response types are the browser's own. */
function installXhr(resolve, read, readNow) {
  const requests = new WeakMap();
  const { open } = XMLHttpRequest.prototype;
  patchMethod(XMLHttpRequest.prototype, "open", function (nativeOpen, method, target, ...rest) {
    const url = resolve(target);
    requests.delete(this);
    if (!isWeb(url)) return nativeOpen(method, target, ...rest);
    const isAsync = rest.length === 0 || Boolean(rest[0]);
    requests.set(this, { method, url, isAsync });
    return nativeOpen("GET", "data:,", isAsync);
  });
  patchMethod(XMLHttpRequest.prototype, "send", function (send, body) {
    const request = requests.get(this);
    if (!request) return send(body);
    const finish = (file) => {
      if (requests.get(this) !== request) return;
      if (!file) return failAsOffline(this, request);
      const address = createObjectURL(new Blob([file.body], { type: file.type }));
      open.call(this, "GET", address, request.isAsync);
      this.addEventListener("loadend", () => revokeObjectURL(address), { once: true });
      send();
    };
    if (!request.isAsync) return finish(/^GET$/i.test(request.method) && readNow(request.url));
    answer(read, request.method, request.url).then(finish, () => finish(null));
  });
  patchMethod(XMLHttpRequest.prototype, "abort", function (abort) {
    requests.delete(this);
    abort();
  });
  patchProperty(XMLHttpRequest.prototype, "readyState", {
    get(get) {
      return requests.get(this)?.hasFailed ? XMLHttpRequest.DONE : get();
    },
  });
  patchProperty(XMLHttpRequest.prototype, "responseURL", {
    get(get) {
      return get() && (requests.get(this)?.url.href ?? get());
    },
  });
}

/** `read` gives a promise of a saved file, and `readNow` the file if it is at hand. */
export function installRequests(resolve, read, readNow) {
  installFetch(resolve, read);
  installXhr(resolve, read, readNow);
}
