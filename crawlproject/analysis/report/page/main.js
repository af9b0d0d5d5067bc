showOverview();
showTraps();
showChanges();
new BrokenLinks();
showRedirects();
showOrphans();
showTopPages();
new PageTable(byId("pages"));
// The drawing library follows this script.
addEventListener("DOMContentLoaded", () => new Explorer());
