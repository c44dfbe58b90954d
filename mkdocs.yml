# Run `make manual`, which first writes the reference and gathers the pages.
site_name: Picasso
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false # it would load from another site
  navigation_depth: 3
not_in_nav: |
  recipes/
  demo/
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/service.md
      - docs/live.md
      - docs/running.md
      - docs/measuring.md
      - docs/research.md
  - Reference:
      - docs/reference/commands.md
      - docs/reference/python.md
      - docs/reference/http.md
      - docs/decisions.md
      - docs/security.md
      - docs/formats.md
      - docs/corpora.md
      - docs/recipes.md
      - docs/methods.md
      - docs/results.md
      - docs/benchmarks.md
      - Model card: models/README.md
      - docs/architecture.md
      - docs/glossary.md
      - CHANGELOG.md
