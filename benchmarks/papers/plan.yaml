# modsift writes this file from params.yaml, for dvc.yaml to read. Commit it.
plan:
  sources: {}
  queues: {}
  loans: {}
  datasets:
    davidson: {source: data/.none, decided: data/.none, lent: data/.none, best: models/davidson/best}
    davidson-classes: {source: data/.none, decided: data/.none, lent: data/.none, best: models/davidson-classes/best}
    olid: {source: data/.none, decided: data/.none, lent: data/.none, best: models/olid/best}
    told-br: {source: data/.none, decided: data/.none, lent: data/.none, best: models/told-br/best}
    thesis: {source: data/.none, decided: data/.none, lent: data/.none, best: models/thesis/best}
    graph: {source: data/.none, decided: data/.none, lent: data/.none, best: models/graph/best}
    graph-plain: {source: data/.none, decided: data/.none, lent: data/.none, best: models/graph-plain/best}
    graph-raw: {source: data/.none, decided: data/.none, lent: data/.none, best: models/graph-raw/best}
    graph-50: {source: data/.none, decided: data/.none, lent: data/.none, best: models/graph-50/best}
    graph-300: {source: data/.none, decided: data/.none, lent: data/.none, best: models/graph-300/best}
  vectors:
    davidson: {file: data/.none}
    davidson-classes: {file: data/.none}
    olid: {file: data/.none}
    told-br: {file: data/.none}
    thesis: {file: data/.none}
    graph: {file: data/.none}
    graph-plain: {file: data/.none}
    graph-raw: {file: data/.none}
    graph-50: {file: data/.none}
    graph-300: {file: data/.none}
  graphs:
    davidson: {}
    davidson-classes: {}
    olid: {}
    told-br: {}
    graph: {}
    graph-plain: {}
    graph-raw: {}
    graph-50: {}
    graph-300: {}
  runs:
    davidson-lstm-tuned-0: {dataset: davidson, model: lstm-tuned-0, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lstm-tuned-1: {dataset: davidson, model: lstm-tuned-1, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lstm-tuned-2: {dataset: davidson, model: lstm-tuned-2, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-linear: {dataset: davidson, model: linear, tier: base, rows: data/tokens/davidson, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    davidson-lstm-0: {dataset: davidson, model: lstm-0, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lstm-1: {dataset: davidson, model: lstm-1, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lstm-2: {dataset: davidson, model: lstm-2, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-gcn-0: {dataset: davidson, model: gcn-0, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-gcn-1: {dataset: davidson, model: gcn-1, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-gcn-2: {dataset: davidson, model: gcn-2, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-transformer-0: {dataset: davidson, model: transformer-0, tier: base, rows: data/tokens/davidson, reads: pipeline/modsift/models/transformer/builtin/bundle.json, also_reads: data/.none, and_reads: data/.none}
    davidson-ensemble-0: {dataset: davidson, model: ensemble-0, tier: ensembles, rows: data/tokens/davidson, reads: data/trained/davidson/base, also_reads: data/.none, and_reads: data/.none}
    davidson-ensemble-1: {dataset: davidson, model: ensemble-1, tier: ensembles, rows: data/tokens/davidson, reads: data/trained/davidson/base, also_reads: data/.none, and_reads: data/.none}
    davidson-ensemble-2: {dataset: davidson, model: ensemble-2, tier: ensembles, rows: data/tokens/davidson, reads: data/trained/davidson/base, also_reads: data/.none, and_reads: data/.none}
    davidson-full-ensemble-0: {dataset: davidson, model: full-ensemble-0, tier: ensembles, rows: data/tokens/davidson, reads: data/trained/davidson/base, also_reads: data/.none, and_reads: data/.none}
    davidson-lgc-0: {dataset: davidson, model: lgc-0, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lgc-1: {dataset: davidson, model: lgc-1, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-lgc-2: {dataset: davidson, model: lgc-2, tier: base, rows: data/tokens/davidson, reads: data/graph/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-cnn-gru: {dataset: davidson, model: cnn-gru, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-hgat: {dataset: davidson, model: hgat, tier: base, rows: data/tokens/davidson, reads: data/vectors/davidson, also_reads: data/.none, and_reads: data/.none}
    davidson-fast: {dataset: davidson, model: fast, tier: students, rows: data/tokens/davidson, reads: data/trained/davidson/base, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-linear: {dataset: davidson-classes, model: linear, tier: base, rows: data/tokens/davidson-classes, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-lstm-0: {dataset: davidson-classes, model: lstm-0, tier: base, rows: data/tokens/davidson-classes, reads: data/vectors/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-lstm-1: {dataset: davidson-classes, model: lstm-1, tier: base, rows: data/tokens/davidson-classes, reads: data/vectors/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-lstm-2: {dataset: davidson-classes, model: lstm-2, tier: base, rows: data/tokens/davidson-classes, reads: data/vectors/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-gcn-0: {dataset: davidson-classes, model: gcn-0, tier: base, rows: data/tokens/davidson-classes, reads: data/graph/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-gcn-1: {dataset: davidson-classes, model: gcn-1, tier: base, rows: data/tokens/davidson-classes, reads: data/graph/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-gcn-2: {dataset: davidson-classes, model: gcn-2, tier: base, rows: data/tokens/davidson-classes, reads: data/graph/davidson-classes, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-transformer-0: {dataset: davidson-classes, model: transformer-0, tier: base, rows: data/tokens/davidson-classes, reads: pipeline/modsift/models/transformer/builtin/bundle.json, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-ensemble-0: {dataset: davidson-classes, model: ensemble-0, tier: ensembles, rows: data/tokens/davidson-classes, reads: data/trained/davidson-classes/base, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-ensemble-1: {dataset: davidson-classes, model: ensemble-1, tier: ensembles, rows: data/tokens/davidson-classes, reads: data/trained/davidson-classes/base, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-ensemble-2: {dataset: davidson-classes, model: ensemble-2, tier: ensembles, rows: data/tokens/davidson-classes, reads: data/trained/davidson-classes/base, also_reads: data/.none, and_reads: data/.none}
    davidson-classes-full-ensemble-0: {dataset: davidson-classes, model: full-ensemble-0, tier: ensembles, rows: data/tokens/davidson-classes, reads: data/trained/davidson-classes/base, also_reads: data/.none, and_reads: data/.none}
    olid-transformer-0: {dataset: olid, model: transformer-0, tier: base, rows: data/tokens/olid, reads: pipeline/modsift/models/transformer/builtin/bundle.json, also_reads: data/.none, and_reads: data/.none}
    olid-roberta: {dataset: olid, model: roberta, tier: base, rows: data/tokens/olid, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    olid-roberta-ensemble: {dataset: olid, model: roberta-ensemble, tier: ensembles, rows: data/tokens/olid, reads: data/trained/olid/base, also_reads: data/.none, and_reads: data/.none}
    olid-linear: {dataset: olid, model: linear, tier: base, rows: data/tokens/olid, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    olid-lstm-0: {dataset: olid, model: lstm-0, tier: base, rows: data/tokens/olid, reads: data/vectors/olid, also_reads: data/.none, and_reads: data/.none}
    olid-lstm-1: {dataset: olid, model: lstm-1, tier: base, rows: data/tokens/olid, reads: data/vectors/olid, also_reads: data/.none, and_reads: data/.none}
    olid-lstm-2: {dataset: olid, model: lstm-2, tier: base, rows: data/tokens/olid, reads: data/vectors/olid, also_reads: data/.none, and_reads: data/.none}
    olid-gcn-0: {dataset: olid, model: gcn-0, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    olid-gcn-1: {dataset: olid, model: gcn-1, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    olid-gcn-2: {dataset: olid, model: gcn-2, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    olid-ensemble-0: {dataset: olid, model: ensemble-0, tier: ensembles, rows: data/tokens/olid, reads: data/trained/olid/base, also_reads: data/.none, and_reads: data/.none}
    olid-ensemble-1: {dataset: olid, model: ensemble-1, tier: ensembles, rows: data/tokens/olid, reads: data/trained/olid/base, also_reads: data/.none, and_reads: data/.none}
    olid-ensemble-2: {dataset: olid, model: ensemble-2, tier: ensembles, rows: data/tokens/olid, reads: data/trained/olid/base, also_reads: data/.none, and_reads: data/.none}
    olid-full-ensemble-0: {dataset: olid, model: full-ensemble-0, tier: ensembles, rows: data/tokens/olid, reads: data/trained/olid/base, also_reads: data/.none, and_reads: data/.none}
    olid-lgc-0: {dataset: olid, model: lgc-0, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    olid-lgc-1: {dataset: olid, model: lgc-1, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    olid-lgc-2: {dataset: olid, model: lgc-2, tier: base, rows: data/tokens/olid, reads: data/graph/olid, also_reads: data/.none, and_reads: data/.none}
    told-br-transformer-0: {dataset: told-br, model: transformer-0, tier: base, rows: data/tokens/told-br, reads: pipeline/modsift/models/transformer/builtin/bundle.json, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-encoder-0: {dataset: told-br, model: lgc-encoder-0, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: pipeline/modsift/models/transformer/builtin/bundle.json, and_reads: data/.none}
    told-br-lgc-encoder-1: {dataset: told-br, model: lgc-encoder-1, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: pipeline/modsift/models/transformer/builtin/bundle.json, and_reads: data/.none}
    told-br-lgc-encoder-2: {dataset: told-br, model: lgc-encoder-2, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: pipeline/modsift/models/transformer/builtin/bundle.json, and_reads: data/.none}
    told-br-lgc-no-guesses-0: {dataset: told-br, model: lgc-no-guesses-0, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-no-guesses-1: {dataset: told-br, model: lgc-no-guesses-1, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-no-guesses-2: {dataset: told-br, model: lgc-no-guesses-2, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-no-views-0: {dataset: told-br, model: lgc-no-views-0, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-no-views-1: {dataset: told-br, model: lgc-no-views-1, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-no-views-2: {dataset: told-br, model: lgc-no-views-2, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-list: {dataset: told-br, model: lgc-list, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-linear: {dataset: told-br, model: linear, tier: base, rows: data/tokens/told-br, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    told-br-lstm-0: {dataset: told-br, model: lstm-0, tier: base, rows: data/tokens/told-br, reads: data/vectors/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lstm-1: {dataset: told-br, model: lstm-1, tier: base, rows: data/tokens/told-br, reads: data/vectors/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lstm-2: {dataset: told-br, model: lstm-2, tier: base, rows: data/tokens/told-br, reads: data/vectors/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-gcn-0: {dataset: told-br, model: gcn-0, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-gcn-1: {dataset: told-br, model: gcn-1, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-gcn-2: {dataset: told-br, model: gcn-2, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-ensemble-0: {dataset: told-br, model: ensemble-0, tier: ensembles, rows: data/tokens/told-br, reads: data/trained/told-br/base, also_reads: data/.none, and_reads: data/.none}
    told-br-ensemble-1: {dataset: told-br, model: ensemble-1, tier: ensembles, rows: data/tokens/told-br, reads: data/trained/told-br/base, also_reads: data/.none, and_reads: data/.none}
    told-br-ensemble-2: {dataset: told-br, model: ensemble-2, tier: ensembles, rows: data/tokens/told-br, reads: data/trained/told-br/base, also_reads: data/.none, and_reads: data/.none}
    told-br-full-ensemble-0: {dataset: told-br, model: full-ensemble-0, tier: ensembles, rows: data/tokens/told-br, reads: data/trained/told-br/base, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-0: {dataset: told-br, model: lgc-0, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-1: {dataset: told-br, model: lgc-1, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-lgc-2: {dataset: told-br, model: lgc-2, tier: base, rows: data/tokens/told-br, reads: data/graph/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-cnn-gru: {dataset: told-br, model: cnn-gru, tier: base, rows: data/tokens/told-br, reads: data/vectors/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-hgat: {dataset: told-br, model: hgat, tier: base, rows: data/tokens/told-br, reads: data/vectors/told-br, also_reads: data/.none, and_reads: data/.none}
    told-br-fast: {dataset: told-br, model: fast, tier: students, rows: data/tokens/told-br, reads: data/trained/told-br/base, also_reads: data/.none, and_reads: data/.none}
    thesis-cnn-gru: {dataset: thesis, model: cnn-gru, tier: base, rows: data/tokens/thesis, reads: data/vectors/thesis, also_reads: data/.none, and_reads: data/.none}
    thesis-lstm: {dataset: thesis, model: lstm, tier: base, rows: data/tokens/thesis, reads: data/vectors/thesis, also_reads: data/.none, and_reads: data/.none}
    thesis-lstm-1: {dataset: thesis, model: lstm-1, tier: base, rows: data/tokens/thesis, reads: data/vectors/thesis, also_reads: data/.none, and_reads: data/.none}
    thesis-lstm-2: {dataset: thesis, model: lstm-2, tier: base, rows: data/tokens/thesis, reads: data/vectors/thesis, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-10: {dataset: graph, model: boosting-10, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-5: {dataset: graph, model: mlp-5, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-5: {dataset: graph, model: naive-bayes-5, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-5: {dataset: graph, model: tree-5, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-5: {dataset: graph, model: svm-5, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-5: {dataset: graph, model: boosting-5, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-10: {dataset: graph, model: mlp-10, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-10: {dataset: graph, model: naive-bayes-10, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-10: {dataset: graph, model: tree-10, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-10: {dataset: graph, model: svm-10, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-15: {dataset: graph, model: mlp-15, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-15: {dataset: graph, model: naive-bayes-15, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-15: {dataset: graph, model: tree-15, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-15: {dataset: graph, model: svm-15, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-15: {dataset: graph, model: boosting-15, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-20: {dataset: graph, model: mlp-20, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-20: {dataset: graph, model: naive-bayes-20, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-20: {dataset: graph, model: tree-20, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-20: {dataset: graph, model: svm-20, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-20: {dataset: graph, model: boosting-20, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-25: {dataset: graph, model: mlp-25, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-25: {dataset: graph, model: naive-bayes-25, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-25: {dataset: graph, model: tree-25, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-25: {dataset: graph, model: svm-25, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-25: {dataset: graph, model: boosting-25, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-mlp-30: {dataset: graph, model: mlp-30, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-naive-bayes-30: {dataset: graph, model: naive-bayes-30, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-tree-30: {dataset: graph, model: tree-30, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-svm-30: {dataset: graph, model: svm-30, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-boosting-30: {dataset: graph, model: boosting-30, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-unigrams-unweighted: {dataset: graph, model: unigrams-unweighted, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-unigrams-tfidf: {dataset: graph, model: unigrams-tfidf, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-bigrams-unweighted: {dataset: graph, model: bigrams-unweighted, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-bigrams-pmi: {dataset: graph, model: bigrams-pmi, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-trigrams-unweighted: {dataset: graph, model: trigrams-unweighted, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-trigrams-pmi: {dataset: graph, model: trigrams-pmi, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-embedding-sum: {dataset: graph, model: embedding-sum, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-embedding-max: {dataset: graph, model: embedding-max, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-embedding-min: {dataset: graph, model: embedding-min, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-alpha-high: {dataset: graph, model: alpha-high, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-list-only: {dataset: graph, model: list-only, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-as-coded: {dataset: graph, model: as-coded, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-textgcn: {dataset: graph, model: textgcn, tier: base, rows: data/tokens/graph, reads: data/graph/graph, also_reads: data/.none, and_reads: data/.none}
    graph-hgat: {dataset: graph, model: hgat, tier: base, rows: data/tokens/graph, reads: data/vectors/graph, also_reads: data/.none, and_reads: data/.none}
    graph-linear: {dataset: graph, model: linear, tier: base, rows: data/tokens/graph, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    graph-plain-boosting-10: {dataset: graph-plain, model: boosting-10, tier: base, rows: data/tokens/graph-plain, reads: data/graph/graph-plain, also_reads: data/.none, and_reads: data/.none}
    graph-plain-linear: {dataset: graph-plain, model: linear, tier: base, rows: data/tokens/graph-plain, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    graph-raw-boosting-10: {dataset: graph-raw, model: boosting-10, tier: base, rows: data/tokens/graph-raw, reads: data/graph/graph-raw, also_reads: data/.none, and_reads: data/.none}
    graph-raw-linear: {dataset: graph-raw, model: linear, tier: base, rows: data/tokens/graph-raw, reads: data/.none, also_reads: data/.none, and_reads: data/.none}
    graph-50-boosting-10: {dataset: graph-50, model: boosting-10, tier: base, rows: data/tokens/graph-50, reads: data/graph/graph-50, also_reads: data/.none, and_reads: data/.none}
    graph-300-boosting-10: {dataset: graph-300, model: boosting-10, tier: base, rows: data/tokens/graph-300, reads: data/graph/graph-300, also_reads: data/.none, and_reads: data/.none}
  references: {}
  checks:
    davidson-transformer-0-davidson: {bundle: models/davidson/transformer-0, source: data/.none, output: reports/davidson/runs/transformer-0/checks/davidson.json}
    olid-transformer-0-davidson: {bundle: models/olid/transformer-0, source: data/.none, output: reports/olid/runs/transformer-0/checks/davidson.json}
    davidson-transformer-0-olid: {bundle: models/davidson/transformer-0, source: data/.none, output: reports/davidson/runs/transformer-0/checks/olid.json}
    olid-transformer-0-olid: {bundle: models/olid/transformer-0, source: data/.none, output: reports/olid/runs/transformer-0/checks/olid.json}
    davidson-transformer-0-ethos: {bundle: models/davidson/transformer-0, source: data/.none, output: reports/davidson/runs/transformer-0/checks/ethos.json}
    olid-transformer-0-ethos: {bundle: models/olid/transformer-0, source: data/.none, output: reports/olid/runs/transformer-0/checks/ethos.json}
    davidson-transformer-0-convabuse: {bundle: models/davidson/transformer-0, source: data/.none, output: reports/davidson/runs/transformer-0/checks/convabuse.json}
    olid-transformer-0-convabuse: {bundle: models/olid/transformer-0, source: data/.none, output: reports/olid/runs/transformer-0/checks/convabuse.json}
    told-br-transformer-0-told-br: {bundle: models/told-br/transformer-0, source: data/.none, output: reports/told-br/runs/transformer-0/checks/told-br.json}
    told-br-transformer-0-tupy: {bundle: models/told-br/transformer-0, source: data/.none, output: reports/told-br/runs/transformer-0/checks/tupy.json}
    davidson-transformer-0-hatecheck: {bundle: models/davidson/transformer-0, source: data/.none, output: reports/davidson/runs/transformer-0/checks/hatecheck.json}
  tasks: {}
  starts: {}
  policies: {}
shown: {}
