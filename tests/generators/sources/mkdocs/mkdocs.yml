site_name: Lighthouse
theme:
  name: material
  font: false
  features: [content.code.copy, search.highlight]
  palette:
    - scheme: default
      toggle: { icon: material/brightness-7, name: Switch to dark mode }
    - scheme: slate
      toggle: { icon: material/brightness-4, name: Switch to light mode }
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
plugins: [search]
