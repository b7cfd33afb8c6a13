site_name: modsift
site_description: Turn a community's own comments into a moderation model that it owns.
use_directory_urls: false  # so that site/index.html works with no server

theme:
  name: material
  font: false  # the pages load nothing from another host
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [style.css]

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - python.md
      - upgrading.md
  - Prepare data:
      - data.md
      - Export formats: formats.md
      - context.md
      - review.md
      - erasing.md
  - Train:
      - models.md
      - few-labels.md
      - large.md
      - decisions.md
      - checks.md
      - import.md
      - general.md
      - policies.md
      - meta-training.md
      - pipeline.md
  - Deploy:
      - predict.md
      - serving.md
      - migrating.md
      - platforms.md
      - registry.md
      - retraining.md
  - Moderate:
      - The review queue: queue.md
      - queue-api.md
      - monitoring.md
  - Reference:
      - params.md
      - api.md
      - bundles.md
      - hard-text.md
      - architecture.md
  - Measurements:
      - results.md
      - papers.md
      - benchmarks.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [pipeline]
          options:
            docstring_section_style: list
            line_length: 80
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
