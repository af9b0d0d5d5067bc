export default {
  title: "Lighthouse",
  url: "http://127.0.0.1",
  baseUrl: "/",
  presets: [["classic", { docs: { routeBasePath: "/" }, blog: false, sitemap: false }]],
  themes: [["@easyops-cn/docusaurus-search-local", { hashed: true, indexBlog: false, docsRouteBasePath: "/" }]],
  themeConfig: { navbar: { title: "Lighthouse", items: [{ to: "/guide/install", label: "Guide" }] } },
};
