// GET forms open the saved page with their query, which is how many local searches start.
import { fileAddresses } from "./addresses.js";
import { rawAttribute } from "./dom.js";
import { addressOfPage, withEntry } from "./navigation.js";
import { currentUrl } from "./page.js";
import { isWeb, patchMethod } from "./patch.js";

/** False if the browser is to send the form itself. */
function submitInCopy(form, submitter) {
  const setting = (name) =>
    (submitter && rawAttribute(submitter, `form${name}`)) ?? rawAttribute(form, name) ?? "";
  const method = setting("method").toLowerCase();
  const isByUser = navigator.userActivation?.isActive;
  if (method === "post") return !isByUser;
  const action = setting("action");
  const url = action ? fileAddresses.resolve(action) : currentUrl();
  if (method === "dialog" || !isWeb(url)) return false;
  const fields = [...new FormData(form, submitter)].map(([name, value]) => [name, value.name ?? value]);
  url.search = new URLSearchParams(fields);
  withEntry(url, (entry) => {
    // A form that names the home page, as in /?s=word, asks the server for a search.
    const saved = entry?.ignoresQuery && action && url.pathname === "/" ? null : entry;
    if (saved || isByUser) open(addressOfPage(saved, url), setting("target") || "_self");
  });
  return true;
}

export function installForms() {
  patchMethod(HTMLFormElement.prototype, "submit", function (submit) {
    if (!submitInCopy(this, null)) submit();
  });
  addEventListener(
    "submit",
    (event) => {
      // Added now, this listener comes after all of the page's own.
      addEventListener(
        "submit",
        (same) => {
          if (same !== event || event.defaultPrevented || !event.isTrusted) return;
          if (submitInCopy(event.target, event.submitter)) event.preventDefault();
        },
        { once: true },
      );
    },
    true,
  );
}
