# What you have decided. Any setting that is not here has its default.
# `modsift dataset add` and `modsift model add` write entries. Edit them freely, then: modsift run
version: 2
datasets:
  sample:
    language: en,pt
    ingest:
      source: data/sample/comments.csv
      columns: {text: text, label: [label]}
      positive: [rude]
      negative: [ok]
    models:
      linear: {}
      lstm: {}
      gcn: {}
      lgc:
        seed_fraction: 0.7  # the rest count as unlabelled, as in the paper
      ensemble: {}
      fast: {}
