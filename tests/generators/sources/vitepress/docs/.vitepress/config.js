export default {
  title: "Lighthouse",
  themeConfig: {
    search: { provider: "local" },
    nav: [{ text: "Guide", link: "/guide/install" }],
    sidebar: [
      { text: "Installing", link: "/guide/install" },
      { text: "Using the lamp", link: "/guide/usage" },
      { text: "Glossary", link: "/guide/glossary" },
    ],
  },
};
