# Every setting of the pipeline. `modsift dataset add` and `modsift model add` write the entries;
# edit them freely, then run `dvc repro`.
version: 1

compute:  # changing these retrains nothing
  accelerator: auto  # auto, cpu or cuda
  devices: 1
  precision: auto  # or 32-true, bf16-mixed, 16-mixed
  strategy: auto  # DDP if there are several devices
  checkpoint_seconds: 30

retrain:
  parallel: 2  # stages at once on this machine
  retries: 3  # after a network fault
  retry_seconds: 10  # doubles each time
  gpu_deployment: null  # train-stage/gpu sends the Lightning stages to the GPU pool
  worker_wait_seconds: 300

registry:
  location: registry  # a folder, or s3://BUCKET/PREFIX

evaluate:
  false_positive_rate: 0.05  # where recall_at_fpr is read
  bootstrap_samples: 1000
  seed: 0

sources: {}
datasets:
  sample:
    language: en,pt
    ingest:
      source: data/sample/comments.csv
      encoding: utf-8
      columns:
        text: text
        label:
          - label
      positive:
        - rude
      negative:
        - ok
      shares:
        test: 0.1
        gate: 0.1
        validation: 0.1
    validation:
      max_set_aside: 0.05
    preprocess:
      preset: default
    embed:
      file: .none
      dimensions: 100
      window: 5
      min_count: 2
      seed: 0
    graph:
      min_count: 2
      window: 10
      stem: 4
    decisions:
      precision: null  # with neither a precision nor a recall, thresholds aim for the best macro-F1
      recall: null
      prevalence: null  # the harmful share of real traffic, if it differs from the data's
      harmless: null
      band:
        precision: 0.95
        min_probability: 0.8
        recall: 0.95
    gate:
      margin: 0
      confidence: 0.95
      min_rows: 30
      min_precision: 0.2
      min_recall: 0.2
      bootstrap_samples: 2000
      seed: 0
runs:
  sample-linear:
    dataset: sample
    model: linear
    family: linear
    code: linear
    needs: tokens
    watch: .none
    role: teacher
    settings:
      seed: 0
      features: tfidf
      word_ngrams: 2
      char_ngrams: 5
      min_count: 2
      c:
        - 0.3
        - 1
        - 3
        - 10
        - 30
  sample-lstm:
    dataset: sample
    model: lstm
    family: lstm
    code: lstm
    needs: vectors
    watch: .none
    role: teacher
    settings:
      seed: 0
      epochs: 20
      patience: 3
      learning_rate: 0.003
      weight_decay: 0
      class_balance: 0.5
      embeddings: tuned
      stem: 4
      layers: 1
      bidirectional: true
      hidden: 64
      dense: 32
      pooling: max
      dropout: 0.5
      embedding_dropout: 0.5
      word_dropout: 0
      batch_size: 128
  sample-gcn:
    dataset: sample
    model: gcn
    family: gcn
    code: gcn
    needs: graph
    watch: .none
    role: teacher
    settings:
      seed: 0
      epochs: 300
      patience: 25
      learning_rate: 0.02
      weight_decay: 0
      class_balance: 0.5
      hidden: 32
      edge_weight: frequency
      normalisation: sum
      pmi_weight: 1
      dropout: 0.5
      word_dropout: 0.5
  sample-lgc:
    dataset: sample
    model: lgc
    family: lgc
    code: lgc
    needs: graph
    watch: .none
    role: teacher
    settings:
      seed: 0
      seed_fraction: 0.7  # the default, 0.1, would be 28 rows here
      edge_weight: log-ratio
      ngram: 1
      alpha: 0.5
      propagation: lgc
      views:
        - tokens
        - vectors
      encoder: null
      self_training: 0.3
      word_list: null
      list_node: true
      unlisted_weight: 0.3
      classifier: logistic
      classifier_rows: seeds
      trees: 5
      depth: 5
      folds: 10
  sample-ensemble:
    dataset: sample
    model: ensemble
    family: ensemble
    code: ensemble
    needs: teacher
    watch: .none
    role: student
    settings:
      seed: 0
      members: []
      min_weight: 0.05
  sample-fast:
    dataset: sample
    model: fast
    family: fast
    code: fast
    needs: teacher
    watch: .none
    role: student
    settings:
      seed: 0
      epochs: 10
      patience: 3
      learning_rate: 0.005
      weight_decay: 0
      class_balance: 0
      teachers: []
      label_weight: 0.7
      variants: 2
      dimensions: 8
      stem: 4
      dropout: 0.1
      word_dropout: 0.1
      batch_size: 256
checks: {}
tasks: {}
starts: {}
policies: {}
