# The runs behind results.md. A setting that is not named has its default.
version: 2

datasets:
  # Our models. A name that ends in a number is a seed.
  davidson:
    ingest: {catalog: davidson}
    models:
      <<:
        - &everywhere
          linear: {}
          lstm-0: {family: lstm}
          lstm-1: {family: lstm, seed: 1}
          lstm-2: {family: lstm, seed: 2}
          gcn-0: {family: gcn}
          gcn-1: {family: gcn, seed: 1}
          gcn-2: {family: gcn, seed: 2}
          transformer-0: {family: transformer, epochs: 1, frozen_layers: 6}
          ensemble-0: {family: ensemble, members: [linear, lstm-0, gcn-0]}
          ensemble-1: {family: ensemble, members: [linear, lstm-1, gcn-1]}
          ensemble-2: {family: ensemble, members: [linear, lstm-2, gcn-2]}
          full-ensemble-0: {family: ensemble, members: [linear, lstm-0, gcn-0, transformer-0]}
        - &few-labels
          lgc-0: {family: lgc}
          lgc-1: {family: lgc, seed: 1}
          lgc-2: {family: lgc, seed: 2}
        - &others
          cnn-gru: {}
          hgat: {}
          fast: {teachers: [linear, lstm-0, gcn-0]}
      lstm-tuned-0: &tuned {family: lstm, hidden: 128, embedding_dropout: 0.65, learning_rate: 0.0015, batch_size: 64, patience: 6}
      lstm-tuned-1: {<<: *tuned, seed: 1}
      lstm-tuned-2: {<<: *tuned, seed: 2}

  davidson-classes:
    ingest: {catalog: davidson-classes}
    decisions: {harmless: neither}
    models: *everywhere

  olid:
    ingest: {catalog: olid}
    models:
      <<: [*everywhere, *few-labels]
      transformer-0: &all-layers {family: transformer, epochs: 1}
      roberta: {family: transformer, encoder: FacebookAI/roberta-base, epochs: 1, frozen_layers: 6, learning_rate: 0.00006}
      roberta-ensemble: {family: ensemble, members: [linear, lstm-0, gcn-0, transformer-0, roberta]}

  told-br:
    language: pt
    ingest: {catalog: told-br}
    models:
      <<: [*everywhere, *few-labels, *others]
      transformer-0: *all-layers
      lgc-encoder-0: &encoder {family: lgc, encoder: builtin}
      lgc-encoder-1: {<<: *encoder, seed: 1}
      lgc-encoder-2: {<<: *encoder, seed: 2}
      lgc-no-guesses-0: {family: lgc, self_training: 0}
      lgc-no-guesses-1: {family: lgc, self_training: 0, seed: 1}
      lgc-no-guesses-2: {family: lgc, self_training: 0, seed: 2}
      lgc-no-views-0: {family: lgc, self_training: 0, views: []}
      lgc-no-views-1: {family: lgc, self_training: 0, views: [], seed: 1}
      lgc-no-views-2: {family: lgc, self_training: 0, views: [], seed: 2}
      lgc-list: {family: lgc, word_list: pt-lexicon}

  # The thesis's comparison. Its 32 cells are a stage of tables/dvc.yaml.
  thesis:
    ingest: {catalog: davidson, shares: {test: 0.2, gate: 0, validation: 0.05}}
    preprocess: {preset: thesis}
    embed: {dimensions: 200}
    models:
      cnn-gru: {stem: 0, embedding_dropout: 0.2}
      lstm: {}
      lstm-1: {family: lstm, seed: 1}
      lstm-2: {family: lstm, seed: 2}

  # The graph paper.
  graph: &graph
    language: pt
    ingest: {catalog: told-br}
    preprocess: {preset: graph-paper, expand_abbreviations: false, enelvo: true}
    graph: {stem: 0}
    models:
      boosting-10: &paper {family: lgc, edge_weight: embedding-mean, classifier: boosting, views: [], self_training: 0, folds: 5}
      mlp-5: {<<: *paper, classifier: mlp, seed_fraction: 0.05}
      naive-bayes-5: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.05}
      tree-5: {<<: *paper, classifier: tree, seed_fraction: 0.05}
      svm-5: {<<: *paper, classifier: svm, seed_fraction: 0.05}
      boosting-5: {<<: *paper, seed_fraction: 0.05}
      mlp-10: {<<: *paper, classifier: mlp}
      naive-bayes-10: {<<: *paper, classifier: naive-bayes}
      tree-10: {<<: *paper, classifier: tree}
      svm-10: {<<: *paper, classifier: svm}
      mlp-15: {<<: *paper, classifier: mlp, seed_fraction: 0.15}
      naive-bayes-15: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.15}
      tree-15: {<<: *paper, classifier: tree, seed_fraction: 0.15}
      svm-15: {<<: *paper, classifier: svm, seed_fraction: 0.15}
      boosting-15: {<<: *paper, seed_fraction: 0.15}
      mlp-20: {<<: *paper, classifier: mlp, seed_fraction: 0.2}
      naive-bayes-20: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.2}
      tree-20: {<<: *paper, classifier: tree, seed_fraction: 0.2}
      svm-20: {<<: *paper, classifier: svm, seed_fraction: 0.2}
      boosting-20: {<<: *paper, seed_fraction: 0.2}
      mlp-25: {<<: *paper, classifier: mlp, seed_fraction: 0.25}
      naive-bayes-25: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.25}
      tree-25: {<<: *paper, classifier: tree, seed_fraction: 0.25}
      svm-25: {<<: *paper, classifier: svm, seed_fraction: 0.25}
      boosting-25: {<<: *paper, seed_fraction: 0.25}
      mlp-30: {<<: *paper, classifier: mlp, seed_fraction: 0.3}
      naive-bayes-30: {<<: *paper, classifier: naive-bayes, seed_fraction: 0.3}
      tree-30: {<<: *paper, classifier: tree, seed_fraction: 0.3}
      svm-30: {<<: *paper, classifier: svm, seed_fraction: 0.3}
      boosting-30: {<<: *paper, seed_fraction: 0.3}
      unigrams-unweighted: {<<: *paper, seed_fraction: 0.3, edge_weight: unweighted, classifier: mlp}
      unigrams-tfidf: {<<: *paper, seed_fraction: 0.3, edge_weight: tfidf}
      bigrams-unweighted: {<<: *paper, seed_fraction: 0.3, ngram: 2, edge_weight: unweighted, classifier: mlp}
      bigrams-pmi: {<<: *paper, seed_fraction: 0.3, ngram: 2, edge_weight: pmi}
      trigrams-unweighted: {<<: *paper, seed_fraction: 0.3, ngram: 3, edge_weight: unweighted, classifier: mlp}
      trigrams-pmi: {<<: *paper, seed_fraction: 0.3, ngram: 3, edge_weight: pmi}
      embedding-sum: {<<: *paper, edge_weight: embedding-sum}
      embedding-max: {<<: *paper, edge_weight: embedding-max}
      embedding-min: {<<: *paper, edge_weight: embedding-min}
      alpha-high: {<<: *paper, alpha: 0.99}
      list-only: &list {<<: *paper, word_list: pt-lexicon, list_node: false, unlisted_weight: 0}
      as-coded: {<<: *list, propagation: harmonic, seed_fraction: 0.3, classifier_rows: all, trees: 500}
      textgcn: {family: gcn, edge_weight: tfidf, normalisation: symmetric, word_dropout: 0}
      hgat: {skip: false}
      linear: {}

  graph-plain: &plain
    <<: *graph
    preprocess: {preset: graph-paper, expand_abbreviations: false}
    models: {boosting-10: *paper, linear: {}}
  graph-raw: {<<: *plain, preprocess: {preset: none}}
  graph-50: {<<: *plain, embed: {dimensions: 50}, models: {boosting-10: *paper}}
  graph-300: {<<: *plain, embed: {dimensions: 300}, models: {boosting-10: *paper}}

checks:
  davidson: {ingest: {catalog: davidson}, models: &in-english [models/davidson/transformer-0, models/olid/transformer-0]}
  olid: {ingest: {catalog: olid}, models: *in-english}
  ethos: {ingest: {catalog: ethos}, models: *in-english}
  convabuse: {ingest: {catalog: convabuse}, models: *in-english}
  told-br: {ingest: {catalog: told-br}, models: [models/told-br/transformer-0]}
  tupy: {ingest: {catalog: tupy}, models: [models/told-br/transformer-0]}
  hatecheck: {ingest: {catalog: hatecheck}, models: [models/davidson/transformer-0]}
