# modsift writes this file from params.yaml, for dvc.yaml to read. Commit it.
plan:
  sources: {}
  queues: {}
  loans: {}
  datasets:
    sample: {source: data/sample/comments.csv, decided: data/.none, lent: data/.none, best: models/sample/best}
  vectors:
    sample: {file: data/.none}
  graphs:
    sample: {}
  runs:
    sample-linear: {dataset: sample, model: linear, tier: base, rows: data/tokens/sample, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    sample-lstm: {dataset: sample, model: lstm, tier: base, rows: data/tokens/sample, reads: data/vectors/sample, also_reads: data/.none, and_reads: data/.none}
    sample-gcn: {dataset: sample, model: gcn, tier: base, rows: data/tokens/sample, reads: data/graph/sample, also_reads: data/.none, and_reads: data/.none}
    sample-lgc: {dataset: sample, model: lgc, tier: base, rows: data/tokens/sample, reads: data/graph/sample, also_reads: data/.none, and_reads: data/.none}
    sample-ensemble: {dataset: sample, model: ensemble, tier: ensembles, rows: data/tokens/sample, reads: data/trained/sample/base, also_reads: data/.none, and_reads: data/.none}
    sample-fast: {dataset: sample, model: fast, tier: students, rows: data/tokens/sample, reads: data/trained/sample/base, also_reads: data/.none, and_reads: data/.none}
  references: {}
  checks: {}
  tasks: {}
  starts: {}
  policies: {}
shown: {}
