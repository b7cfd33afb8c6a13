# The runs behind docs/results.md. A setting that is not named has its default.
version: 1
evaluate: {bootstrap_samples: 1000}
sources: {}
tasks: {}
starts: {}
policies: {}

datasets:
  davidson: &dataset {language: en, ingest: {catalog: davidson, source: .none}, validation: {}, preprocess: {}, embed: {file: .none}, graph: {}, decisions: {}}
  davidson-classes: {<<: *dataset, language: en, ingest: {catalog: davidson-classes, source: .none}, decisions: {harmless: neither}}
  olid: {<<: *dataset, language: en, ingest: {catalog: olid, source: .none}}
  told-br: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}}
  general: {<<: *dataset, language: "en,pt", ingest: {catalog: general, source: .none}, decisions: {prevalence: {identity_attack: 0.15}}}
  # The thesis's 32 cells are a stage of tables/dvc.yaml.
  thesis: {<<: *dataset, language: en, ingest: {catalog: davidson, source: .none, shares: {test: 0.2, gate: 0, validation: 0.05}}, preprocess: {preset: thesis}, embed: {file: .none, dimensions: 200}}
  graph: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}, preprocess: {preset: graph-paper, expand_abbreviations: false, enelvo: true}, graph: {stem: 0}}
  graph-plain: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}, preprocess: {preset: graph-paper, expand_abbreviations: false}, graph: {stem: 0}}
  graph-raw: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}, preprocess: {preset: none}, graph: {stem: 0}}
  graph-50: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}, preprocess: {preset: graph-paper, expand_abbreviations: false}, embed: {file: .none, dimensions: 50}, graph: {stem: 0}}
  graph-300: {<<: *dataset, language: pt, ingest: {catalog: told-br, source: .none}, preprocess: {preset: graph-paper, expand_abbreviations: false}, embed: {file: .none, dimensions: 300}, graph: {stem: 0}}

runs:
  # Our models. A name that ends in a number is one seed of several.
  told-br-linear: {<<: &linear {family: linear, code: linear, needs: tokens, watch: .none, role: teacher}, dataset: told-br, model: linear, settings: {}}
  told-br-lstm-0: {<<: &lstm {family: lstm, code: lstm, needs: vectors, watch: .none, role: teacher}, dataset: told-br, model: lstm-0, settings: {seed: 0}}
  told-br-gcn-0: {<<: &gcn {family: gcn, code: gcn, needs: graph, watch: .none, role: teacher}, dataset: told-br, model: gcn-0, settings: {seed: 0}}
  told-br-transformer-0: {<<: &transformer {family: transformer, code: transformer, needs: tokens, watch: .none, role: teacher}, dataset: told-br, model: transformer-0, settings: {<<: &portuguese {dropout: 0.1, tune_embeddings: true}, seed: 0}}
  told-br-ensemble-0: {<<: &ensemble {family: ensemble, code: ensemble, needs: teacher, watch: .none, role: student}, dataset: told-br, model: ensemble-0, settings: {members: [linear, lstm-0, gcn-0]}}
  told-br-full-ensemble-0: {<<: *ensemble, dataset: told-br, model: full-ensemble-0, settings: {members: [linear, lstm-0, gcn-0, transformer-0]}}
  told-br-lgc-0: {<<: &lgc {family: lgc, code: lgc, needs: graph, watch: .none, role: teacher}, dataset: told-br, model: lgc-0, settings: {seed: 0}}
  told-br-lstm-1: {<<: *lstm, dataset: told-br, model: lstm-1, settings: {seed: 1}}
  told-br-gcn-1: {<<: *gcn, dataset: told-br, model: gcn-1, settings: {seed: 1}}
  told-br-transformer-1: {<<: *transformer, dataset: told-br, model: transformer-1, settings: {<<: *portuguese, seed: 1}}
  told-br-ensemble-1: {<<: *ensemble, dataset: told-br, model: ensemble-1, settings: {members: [linear, lstm-1, gcn-1]}}
  told-br-full-ensemble-1: {<<: *ensemble, dataset: told-br, model: full-ensemble-1, settings: {members: [linear, lstm-1, gcn-1, transformer-1]}}
  told-br-lgc-1: {<<: *lgc, dataset: told-br, model: lgc-1, settings: {seed: 1}}
  told-br-lstm-2: {<<: *lstm, dataset: told-br, model: lstm-2, settings: {seed: 2}}
  told-br-gcn-2: {<<: *gcn, dataset: told-br, model: gcn-2, settings: {seed: 2}}
  told-br-transformer-2: {<<: *transformer, dataset: told-br, model: transformer-2, settings: {<<: *portuguese, seed: 2}}
  told-br-ensemble-2: {<<: *ensemble, dataset: told-br, model: ensemble-2, settings: {members: [linear, lstm-2, gcn-2]}}
  told-br-full-ensemble-2: {<<: *ensemble, dataset: told-br, model: full-ensemble-2, settings: {members: [linear, lstm-2, gcn-2, transformer-2]}}
  told-br-lgc-2: {<<: *lgc, dataset: told-br, model: lgc-2, settings: {seed: 2}}
  told-br-cnn-gru: {<<: &cnn-gru {family: cnn-gru, code: cnn_gru, needs: vectors, watch: .none, role: teacher}, dataset: told-br, model: cnn-gru, settings: {}}
  told-br-hgat: {<<: &hgat {family: hgat, code: hgat, needs: vectors, watch: .none, role: teacher}, dataset: told-br, model: hgat, settings: {}}
  told-br-fast: {<<: &fast {family: fast, code: fast, needs: teacher, watch: .none, role: student}, dataset: told-br, model: fast, settings: {teachers: [linear, lstm-0, gcn-0]}}
  davidson-linear: {<<: *linear, dataset: davidson, model: linear, settings: {}}
  davidson-lstm-0: {<<: *lstm, dataset: davidson, model: lstm-0, settings: {seed: 0}}
  davidson-gcn-0: {<<: *gcn, dataset: davidson, model: gcn-0, settings: {seed: 0}}
  davidson-transformer-0: {<<: *transformer, dataset: davidson, model: transformer-0, settings: {<<: &english {encoder: sentence-transformers/all-MiniLM-L6-v2, epochs: 1}, seed: 0}}
  davidson-ensemble-0: {<<: *ensemble, dataset: davidson, model: ensemble-0, settings: {members: [linear, lstm-0, gcn-0]}}
  davidson-full-ensemble-0: {<<: *ensemble, dataset: davidson, model: full-ensemble-0, settings: {members: [linear, lstm-0, gcn-0, transformer-0]}}
  davidson-lgc-0: {<<: *lgc, dataset: davidson, model: lgc-0, settings: {seed: 0}}
  davidson-lstm-1: {<<: *lstm, dataset: davidson, model: lstm-1, settings: {seed: 1}}
  davidson-gcn-1: {<<: *gcn, dataset: davidson, model: gcn-1, settings: {seed: 1}}
  davidson-transformer-1: {<<: *transformer, dataset: davidson, model: transformer-1, settings: {<<: *english, seed: 1}}
  davidson-ensemble-1: {<<: *ensemble, dataset: davidson, model: ensemble-1, settings: {members: [linear, lstm-1, gcn-1]}}
  davidson-full-ensemble-1: {<<: *ensemble, dataset: davidson, model: full-ensemble-1, settings: {members: [linear, lstm-1, gcn-1, transformer-1]}}
  davidson-lgc-1: {<<: *lgc, dataset: davidson, model: lgc-1, settings: {seed: 1}}
  davidson-lstm-2: {<<: *lstm, dataset: davidson, model: lstm-2, settings: {seed: 2}}
  davidson-gcn-2: {<<: *gcn, dataset: davidson, model: gcn-2, settings: {seed: 2}}
  davidson-transformer-2: {<<: *transformer, dataset: davidson, model: transformer-2, settings: {<<: *english, seed: 2}}
  davidson-ensemble-2: {<<: *ensemble, dataset: davidson, model: ensemble-2, settings: {members: [linear, lstm-2, gcn-2]}}
  davidson-full-ensemble-2: {<<: *ensemble, dataset: davidson, model: full-ensemble-2, settings: {members: [linear, lstm-2, gcn-2, transformer-2]}}
  davidson-lgc-2: {<<: *lgc, dataset: davidson, model: lgc-2, settings: {seed: 2}}
  davidson-cnn-gru: {<<: *cnn-gru, dataset: davidson, model: cnn-gru, settings: {}}
  davidson-hgat: {<<: *hgat, dataset: davidson, model: hgat, settings: {}}
  davidson-fast: {<<: *fast, dataset: davidson, model: fast, settings: {teachers: [linear, lstm-0, gcn-0]}}
  davidson-classes-linear: {<<: *linear, dataset: davidson-classes, model: linear, settings: {}}
  davidson-classes-lstm-0: {<<: *lstm, dataset: davidson-classes, model: lstm-0, settings: {seed: 0}}
  davidson-classes-gcn-0: {<<: *gcn, dataset: davidson-classes, model: gcn-0, settings: {seed: 0}}
  davidson-classes-transformer-0: {<<: *transformer, dataset: davidson-classes, model: transformer-0, settings: {<<: *english, seed: 0}}
  davidson-classes-ensemble-0: {<<: *ensemble, dataset: davidson-classes, model: ensemble-0, settings: {members: [linear, lstm-0, gcn-0]}}
  davidson-classes-full-ensemble-0: {<<: *ensemble, dataset: davidson-classes, model: full-ensemble-0, settings: {members: [linear, lstm-0, gcn-0, transformer-0]}}
  davidson-classes-lstm-1: {<<: *lstm, dataset: davidson-classes, model: lstm-1, settings: {seed: 1}}
  davidson-classes-gcn-1: {<<: *gcn, dataset: davidson-classes, model: gcn-1, settings: {seed: 1}}
  davidson-classes-transformer-1: {<<: *transformer, dataset: davidson-classes, model: transformer-1, settings: {<<: *english, seed: 1}}
  davidson-classes-ensemble-1: {<<: *ensemble, dataset: davidson-classes, model: ensemble-1, settings: {members: [linear, lstm-1, gcn-1]}}
  davidson-classes-full-ensemble-1: {<<: *ensemble, dataset: davidson-classes, model: full-ensemble-1, settings: {members: [linear, lstm-1, gcn-1, transformer-1]}}
  davidson-classes-lstm-2: {<<: *lstm, dataset: davidson-classes, model: lstm-2, settings: {seed: 2}}
  davidson-classes-gcn-2: {<<: *gcn, dataset: davidson-classes, model: gcn-2, settings: {seed: 2}}
  davidson-classes-transformer-2: {<<: *transformer, dataset: davidson-classes, model: transformer-2, settings: {<<: *english, seed: 2}}
  davidson-classes-ensemble-2: {<<: *ensemble, dataset: davidson-classes, model: ensemble-2, settings: {members: [linear, lstm-2, gcn-2]}}
  davidson-classes-full-ensemble-2: {<<: *ensemble, dataset: davidson-classes, model: full-ensemble-2, settings: {members: [linear, lstm-2, gcn-2, transformer-2]}}
  olid-linear: {<<: *linear, dataset: olid, model: linear, settings: {}}
  olid-lstm-0: {<<: *lstm, dataset: olid, model: lstm-0, settings: {seed: 0}}
  olid-gcn-0: {<<: *gcn, dataset: olid, model: gcn-0, settings: {seed: 0}}
  olid-transformer-0: {<<: *transformer, dataset: olid, model: transformer-0, settings: {<<: *english, seed: 0}}
  olid-roberta: {<<: *transformer, dataset: olid, model: roberta, settings: {encoder: FacebookAI/roberta-base, learning_rate: 0.00003}}
  olid-roberta-ensemble: {<<: *ensemble, dataset: olid, model: roberta-ensemble, settings: {members: [linear, lstm-0, gcn-0, transformer-0, roberta]}}
  olid-ensemble-0: {<<: *ensemble, dataset: olid, model: ensemble-0, settings: {members: [linear, lstm-0, gcn-0]}}
  olid-full-ensemble-0: {<<: *ensemble, dataset: olid, model: full-ensemble-0, settings: {members: [linear, lstm-0, gcn-0, transformer-0]}}
  olid-lgc-0: {<<: *lgc, dataset: olid, model: lgc-0, settings: {seed: 0}}
  olid-lstm-1: {<<: *lstm, dataset: olid, model: lstm-1, settings: {seed: 1}}
  olid-gcn-1: {<<: *gcn, dataset: olid, model: gcn-1, settings: {seed: 1}}
  olid-transformer-1: {<<: *transformer, dataset: olid, model: transformer-1, settings: {<<: *english, seed: 1}}
  olid-ensemble-1: {<<: *ensemble, dataset: olid, model: ensemble-1, settings: {members: [linear, lstm-1, gcn-1]}}
  olid-full-ensemble-1: {<<: *ensemble, dataset: olid, model: full-ensemble-1, settings: {members: [linear, lstm-1, gcn-1, transformer-1]}}
  olid-lgc-1: {<<: *lgc, dataset: olid, model: lgc-1, settings: {seed: 1}}
  olid-lstm-2: {<<: *lstm, dataset: olid, model: lstm-2, settings: {seed: 2}}
  olid-gcn-2: {<<: *gcn, dataset: olid, model: gcn-2, settings: {seed: 2}}
  olid-transformer-2: {<<: *transformer, dataset: olid, model: transformer-2, settings: {<<: *english, seed: 2}}
  olid-ensemble-2: {<<: *ensemble, dataset: olid, model: ensemble-2, settings: {members: [linear, lstm-2, gcn-2]}}
  olid-full-ensemble-2: {<<: *ensemble, dataset: olid, model: full-ensemble-2, settings: {members: [linear, lstm-2, gcn-2, transformer-2]}}
  olid-lgc-2: {<<: *lgc, dataset: olid, model: lgc-2, settings: {seed: 2}}
  told-br-lgc-encoder-0: {<<: *lgc, dataset: told-br, model: lgc-encoder-0, settings: {seed: 0, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}}
  told-br-lgc-no-guesses-0: {<<: *lgc, dataset: told-br, model: lgc-no-guesses-0, settings: {seed: 0, self_training: 0}}
  told-br-lgc-no-views-0: {<<: *lgc, dataset: told-br, model: lgc-no-views-0, settings: {seed: 0, self_training: 0, views: []}}
  told-br-lgc-encoder-1: {<<: *lgc, dataset: told-br, model: lgc-encoder-1, settings: {seed: 1, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}}
  told-br-lgc-no-guesses-1: {<<: *lgc, dataset: told-br, model: lgc-no-guesses-1, settings: {seed: 1, self_training: 0}}
  told-br-lgc-no-views-1: {<<: *lgc, dataset: told-br, model: lgc-no-views-1, settings: {seed: 1, self_training: 0, views: []}}
  told-br-lgc-encoder-2: {<<: *lgc, dataset: told-br, model: lgc-encoder-2, settings: {seed: 2, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}}
  told-br-lgc-no-guesses-2: {<<: *lgc, dataset: told-br, model: lgc-no-guesses-2, settings: {seed: 2, self_training: 0}}
  told-br-lgc-no-views-2: {<<: *lgc, dataset: told-br, model: lgc-no-views-2, settings: {seed: 2, self_training: 0, views: []}}
  told-br-lgc-list: {<<: *lgc, dataset: told-br, model: lgc-list, settings: {word_list: pt-lexicon}}
  general-transformer: {<<: *transformer, dataset: general, model: transformer, settings: {epochs: 1}}
  general-linear: {<<: *linear, dataset: general, model: linear, settings: {}}

  # The thesis's comparison.
  thesis-cnn-gru: {<<: *cnn-gru, dataset: thesis, model: cnn-gru, settings: {stem: 0, embedding_dropout: 0.2}}
  thesis-lstm: {<<: *lstm, dataset: thesis, model: lstm, settings: {}}

  # The graph paper.
  graph-boosting-10: {<<: *lgc, dataset: graph, model: boosting-10, settings: {<<: &paper {edge_weight: embedding-mean, classifier: boosting, views: [], self_training: 0, folds: 5}}}
  graph-mlp-5: {<<: *lgc, dataset: graph, model: mlp-5, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.05}}
  graph-naive-bayes-5: {<<: *lgc, dataset: graph, model: naive-bayes-5, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.05}}
  graph-tree-5: {<<: *lgc, dataset: graph, model: tree-5, settings: {<<: *paper, classifier: tree, seed_fraction: 0.05}}
  graph-svm-5: {<<: *lgc, dataset: graph, model: svm-5, settings: {<<: *paper, classifier: svm, seed_fraction: 0.05}}
  graph-boosting-5: {<<: *lgc, dataset: graph, model: boosting-5, settings: {<<: *paper, classifier: boosting, seed_fraction: 0.05}}
  graph-mlp-10: {<<: *lgc, dataset: graph, model: mlp-10, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.1}}
  graph-naive-bayes-10: {<<: *lgc, dataset: graph, model: naive-bayes-10, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.1}}
  graph-tree-10: {<<: *lgc, dataset: graph, model: tree-10, settings: {<<: *paper, classifier: tree, seed_fraction: 0.1}}
  graph-svm-10: {<<: *lgc, dataset: graph, model: svm-10, settings: {<<: *paper, classifier: svm, seed_fraction: 0.1}}
  graph-mlp-15: {<<: *lgc, dataset: graph, model: mlp-15, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.15}}
  graph-naive-bayes-15: {<<: *lgc, dataset: graph, model: naive-bayes-15, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.15}}
  graph-tree-15: {<<: *lgc, dataset: graph, model: tree-15, settings: {<<: *paper, classifier: tree, seed_fraction: 0.15}}
  graph-svm-15: {<<: *lgc, dataset: graph, model: svm-15, settings: {<<: *paper, classifier: svm, seed_fraction: 0.15}}
  graph-boosting-15: {<<: *lgc, dataset: graph, model: boosting-15, settings: {<<: *paper, classifier: boosting, seed_fraction: 0.15}}
  graph-mlp-20: {<<: *lgc, dataset: graph, model: mlp-20, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.2}}
  graph-naive-bayes-20: {<<: *lgc, dataset: graph, model: naive-bayes-20, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.2}}
  graph-tree-20: {<<: *lgc, dataset: graph, model: tree-20, settings: {<<: *paper, classifier: tree, seed_fraction: 0.2}}
  graph-svm-20: {<<: *lgc, dataset: graph, model: svm-20, settings: {<<: *paper, classifier: svm, seed_fraction: 0.2}}
  graph-boosting-20: {<<: *lgc, dataset: graph, model: boosting-20, settings: {<<: *paper, classifier: boosting, seed_fraction: 0.2}}
  graph-mlp-25: {<<: *lgc, dataset: graph, model: mlp-25, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.25}}
  graph-naive-bayes-25: {<<: *lgc, dataset: graph, model: naive-bayes-25, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.25}}
  graph-tree-25: {<<: *lgc, dataset: graph, model: tree-25, settings: {<<: *paper, classifier: tree, seed_fraction: 0.25}}
  graph-svm-25: {<<: *lgc, dataset: graph, model: svm-25, settings: {<<: *paper, classifier: svm, seed_fraction: 0.25}}
  graph-boosting-25: {<<: *lgc, dataset: graph, model: boosting-25, settings: {<<: *paper, classifier: boosting, seed_fraction: 0.25}}
  graph-mlp-30: {<<: *lgc, dataset: graph, model: mlp-30, settings: {<<: *paper, classifier: mlp, seed_fraction: 0.3}}
  graph-naive-bayes-30: {<<: *lgc, dataset: graph, model: naive-bayes-30, settings: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.3}}
  graph-tree-30: {<<: *lgc, dataset: graph, model: tree-30, settings: {<<: *paper, classifier: tree, seed_fraction: 0.3}}
  graph-svm-30: {<<: *lgc, dataset: graph, model: svm-30, settings: {<<: *paper, classifier: svm, seed_fraction: 0.3}}
  graph-boosting-30: {<<: *lgc, dataset: graph, model: boosting-30, settings: {<<: *paper, classifier: boosting, seed_fraction: 0.3}}
  graph-unigrams-unweighted: {<<: *lgc, dataset: graph, model: unigrams-unweighted, settings: {<<: *paper, seed_fraction: 0.3, ngram: 1, edge_weight: unweighted, classifier: mlp}}
  graph-unigrams-tfidf: {<<: *lgc, dataset: graph, model: unigrams-tfidf, settings: {<<: *paper, seed_fraction: 0.3, ngram: 1, edge_weight: tfidf}}
  graph-bigrams-unweighted: {<<: *lgc, dataset: graph, model: bigrams-unweighted, settings: {<<: *paper, seed_fraction: 0.3, ngram: 2, edge_weight: unweighted, classifier: mlp}}
  graph-bigrams-pmi: {<<: *lgc, dataset: graph, model: bigrams-pmi, settings: {<<: *paper, seed_fraction: 0.3, ngram: 2, edge_weight: pmi}}
  graph-trigrams-unweighted: {<<: *lgc, dataset: graph, model: trigrams-unweighted, settings: {<<: *paper, seed_fraction: 0.3, ngram: 3, edge_weight: unweighted, classifier: mlp}}
  graph-trigrams-pmi: {<<: *lgc, dataset: graph, model: trigrams-pmi, settings: {<<: *paper, seed_fraction: 0.3, ngram: 3, edge_weight: pmi}}
  graph-embedding-sum: {<<: *lgc, dataset: graph, model: embedding-sum, settings: {<<: *paper, edge_weight: embedding-sum}}
  graph-embedding-max: {<<: *lgc, dataset: graph, model: embedding-max, settings: {<<: *paper, edge_weight: embedding-max}}
  graph-embedding-min: {<<: *lgc, dataset: graph, model: embedding-min, settings: {<<: *paper, edge_weight: embedding-min}}
  graph-alpha-high: {<<: *lgc, dataset: graph, model: alpha-high, settings: {<<: *paper, alpha: 0.99}}
  graph-list-only: {<<: *lgc, dataset: graph, model: list-only, settings: {<<: &list {<<: *paper, word_list: pt-lexicon, list_node: false, unlisted_weight: 0}}}
  graph-as-coded: {<<: *lgc, dataset: graph, model: as-coded, settings: {<<: *list, propagation: harmonic, seed_fraction: 0.3, classifier_rows: all, trees: 500}}
  graph-textgcn: {<<: *gcn, dataset: graph, model: textgcn, settings: {edge_weight: tfidf, normalisation: symmetric, word_dropout: 0}}
  graph-hgat: {<<: *hgat, dataset: graph, model: hgat, settings: {skip: false}}
  graph-linear: {<<: *linear, dataset: graph, model: linear, settings: {}}
  graph-plain-boosting-10: {<<: *lgc, dataset: graph-plain, model: boosting-10, settings: {<<: *paper}}
  graph-plain-linear: {<<: *linear, dataset: graph-plain, model: linear, settings: {}}
  graph-raw-boosting-10: {<<: *lgc, dataset: graph-raw, model: boosting-10, settings: {<<: *paper}}
  graph-raw-linear: {<<: *linear, dataset: graph-raw, model: linear, settings: {}}
  graph-50-boosting-10: {<<: *lgc, dataset: graph-50, model: boosting-10, settings: {<<: *paper}}
  graph-300-boosting-10: {<<: *lgc, dataset: graph-300, model: boosting-10, settings: {<<: *paper}}

checks:
  davidson-transformer-0-davidson: {name: davidson, bundle: models/davidson/transformer-0, output: reports/davidson/runs/transformer-0/checks/davidson.json, ingest: {catalog: davidson, source: .none}}
  davidson-transformer-0-olid: {name: olid, bundle: models/davidson/transformer-0, output: reports/davidson/runs/transformer-0/checks/olid.json, ingest: {catalog: olid, source: .none}}
  davidson-transformer-0-ethos: {name: ethos, bundle: models/davidson/transformer-0, output: reports/davidson/runs/transformer-0/checks/ethos.json, ingest: {catalog: ethos, source: .none}}
  davidson-transformer-0-convabuse: {name: convabuse, bundle: models/davidson/transformer-0, output: reports/davidson/runs/transformer-0/checks/convabuse.json, ingest: {catalog: convabuse, source: .none}}
  olid-transformer-0-davidson: {name: davidson, bundle: models/olid/transformer-0, output: reports/olid/runs/transformer-0/checks/davidson.json, ingest: {catalog: davidson, source: .none}}
  olid-transformer-0-olid: {name: olid, bundle: models/olid/transformer-0, output: reports/olid/runs/transformer-0/checks/olid.json, ingest: {catalog: olid, source: .none}}
  olid-transformer-0-ethos: {name: ethos, bundle: models/olid/transformer-0, output: reports/olid/runs/transformer-0/checks/ethos.json, ingest: {catalog: ethos, source: .none}}
  olid-transformer-0-convabuse: {name: convabuse, bundle: models/olid/transformer-0, output: reports/olid/runs/transformer-0/checks/convabuse.json, ingest: {catalog: convabuse, source: .none}}
  told-br-transformer-0-told-br: {name: told-br, bundle: models/told-br/transformer-0, output: reports/told-br/runs/transformer-0/checks/told-br.json, ingest: {catalog: told-br, source: .none}}
  told-br-transformer-0-tupy: {name: tupy, bundle: models/told-br/transformer-0, output: reports/told-br/runs/transformer-0/checks/tupy.json, ingest: {catalog: tupy, source: .none}}
  general-transformer-davidson: {name: davidson, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/davidson.json, flagged: [toxicity], ingest: {catalog: davidson, source: .none}}
  general-transformer-olid: {name: olid, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/olid.json, flagged: [toxicity], ingest: {catalog: olid, source: .none}}
  general-transformer-ethos: {name: ethos, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/ethos.json, flagged: [identity_attack], ingest: {catalog: ethos, source: .none}}
  general-transformer-convabuse: {name: convabuse, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/convabuse.json, flagged: [toxicity], ingest: {catalog: convabuse, source: .none}}
  general-transformer-told-br: {name: told-br, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/told-br.json, flagged: [toxicity], ingest: {catalog: told-br, source: .none}}
  general-transformer-tupy: {name: tupy, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/tupy.json, flagged: [toxicity], ingest: {catalog: tupy, source: .none}}
  davidson-transformer-0-hatecheck: {name: hatecheck, bundle: models/davidson/transformer-0, output: reports/davidson/runs/transformer-0/checks/hatecheck.json, ingest: {catalog: hatecheck, source: .none}}
  general-transformer-hatecheck: {name: hatecheck, bundle: models/general/transformer, output: reports/general/runs/transformer/checks/hatecheck.json, flagged: [identity_attack], ingest: {catalog: hatecheck, source: .none}}
