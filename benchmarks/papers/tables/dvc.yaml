# `modsift run tables/dvc.yaml` runs these and every stage of ../dvc.yaml that they need.
stages:
  thesis_grid:
    wdir: ..
    cmd: python tables/thesis_grid.py
    deps:
      - tables/thesis_grid.py
      - data/validated/thesis
      - data/tokens/thesis
      - data/vectors/thesis
      - pipeline/modsift/api
      - pipeline/modsift/models/nn
      - pipeline/modsift/models/recurrent
    outs:
      - tables/thesis.json

  results:
    wdir: ..
    cmd: python tables/results.py
    deps:
      - tables/results.py
      - tables/cells.py
      - tables/published.py
      - tables/thesis.json
      - reports
    outs:
      - tables/results.md:
          cache: false
