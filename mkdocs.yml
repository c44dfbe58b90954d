# Run `make manual`, which first gathers the pages and writes the reference of the commands.
site_name: Picasso
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false # it would load from another site
not_in_nav: |
  recipes/
  demo/
validation:
  anchors: warn
  unrecognized_links: warn
nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Put it in a service:
      - docs/enrolling.md
      - docs/decisions.md
      - docs/prompted.md
      - docs/updates.md
      - docs/service.md
      - docs/live.md
      - docs/page.md
      - docs/security.md
  - Run it:
      - docs/deploying.md
      - docs/policy.md
      - docs/guard.md
      - docs/replays.md
      - docs/history.md
      - docs/store.md
  - Measure it:
      - docs/corpora.md
      - docs/evaluation.md
      - docs/calibrating.md
  - Do research:
      - docs/training.md
      - docs/recipes.md
      - docs/extracting.md
      - docs/methods.md
      - docs/claims.md
  - Reference:
      - docs/commands.md
      - docs/api.md
      - docs/recordings.md
      - docs/formats.md
      - docs/results.md
      - docs/benchmarks.md
      - Model card: models/README.md
      - docs/architecture.md
      - docs/glossary.md
      - CHANGELOG.md
