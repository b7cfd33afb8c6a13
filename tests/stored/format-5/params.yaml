# What you have decided. Any setting that is not here has its default.
# `modsift dataset add` and `modsift model add` write entries. Edit them freely, then: modsift run
version: 2
compute: # changing these retrains nothing
  precision: 32-true # or bf16-mixed, 16-mixed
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
      gcn:
        patience: 10
      lgc:
        seed_fraction: 0.7 # the default, 0.1, would be 28 rows here
      fast: {}
  told-br:
    language: pt
    ingest:
      catalog: told-br
    models:
      linear: {}
      lstm: {}
      gcn:
        patience: 10
      lgc: {}
      fast: {}
