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
      - Get started: index.md
      - Tutorial: tutorial.md
  - Make a model:
      - data.md
      - models.md
      - no-labels.md
      - decisions.md
  - Use it:
      - wordpress.md
      - platforms.md
      - queue.md
      - scoring.md
  - Keep it running:
      - retraining.md
      - operating.md
  - Reference:
      - Python: python.md
      - hard-text.md
      - params.md
      - architecture.md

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
            heading_level: 3
            line_length: 80
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
