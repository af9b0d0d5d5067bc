// Shows `handle` the elements that match a selector, as they enter the document or change.

export function watch(selector, attributes, handle) {
  function visit(node) {
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    if (node.matches(selector)) handle(node);
    if (node.firstElementChild) node.querySelectorAll(selector).forEach((it) => handle(it));
  }
  new MutationObserver((records) => {
    for (const { target, addedNodes } of records) {
      if (target.matches?.(selector)) handle(target);
      addedNodes.forEach(visit);
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: attributes });
  visit(document.documentElement);
}
