# modsift writes this file from params.yaml, for dvc.yaml to read. Commit it.
plan:
  sources: {}
  datasets:
    sample: {source: data/sample/comments.csv}
  vectors:
    sample: {file: data/.none}
  graphs:
    sample: {}
  runs:
    sample-linear: {dataset: sample, model: linear, tier: base, reads: data/.none, also_reads: data/.none}
    sample-lstm: {dataset: sample, model: lstm, tier: base, reads: data/vectors/sample, also_reads: data/.none}
    sample-gcn: {dataset: sample, model: gcn, tier: base, reads: data/graph/sample, also_reads: data/.none}
    sample-lgc: {dataset: sample, model: lgc, tier: base, reads: data/graph/sample, also_reads: data/.none}
    sample-ensemble: {dataset: sample, model: ensemble, tier: ensembles, reads: data/trained/sample/base, also_reads: data/.none}
    sample-fast: {dataset: sample, model: fast, tier: students, reads: data/trained/sample/base, also_reads: data/.none}
  checks: {}
  tasks: {}
  starts: {}
  policies: {}
