# Every setting of the pipeline. `modsift dataset add` and `modsift model add` write the entries;
# edit them freely, then run `dvc repro`.
version: 1

compute:  # changing these retrains nothing
  accelerator: cpu   # auto, cpu or cuda
  devices: 1
  precision: auto  # or 32-true, bf16-mixed, 16-mixed
  strategy: auto  # DDP if there are several devices
  checkpoint_seconds: 30

retrain:
  parallel: 1  # stages at once on this machine
  retries: 3  # after a network fault
  retry_seconds: 10  # doubles each time
  gpu_deployment: null  # train-stage/gpu sends the Lightning stages to the GPU pool
  worker_wait_seconds: 300

registry:
  location: registry  # a folder, or s3://BUCKET/PREFIX

evaluate:
  false_positive_rate: 0.05  # where recall_at_fpr is read
  bootstrap_samples: 200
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
      dimensions: 32
      window: 5
      min_count: 2
      seed: 0
    graph:
      min_count: 2
      window: 5
      stem: 4
    decisions:
      precision: null  # with neither a precision nor a recall, thresholds aim for the best macro-F1
      recall: 0.8
      prevalence: null  # the harmful share of real traffic, if it differs from the data's
      harmless: null
      band:
        precision: 0.95
        min_probability: 0.8
        recall: 0.95
    gate:
      margin: 0.01
      confidence: 0.95
      min_rows: 30
      min_precision: 0.2
      min_recall: 0.2
      bootstrap_samples: 2000
      seed: 0
  forum:
    language: en
    ingest:
      source: exports/forum.csv
      encoding: utf-8
      columns:
        text: body
        label:
          - verdict
        id: id
      positive:
        - removed
      negative:
        - kept
      shares:
        test: 0.1
        gate: 0.1
        validation: 0.1
      licence: CC0
      reviews:
        - reviews/forum/beaca7b43e01ed9a.json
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
      precision: 0.9
      recall: null
      prevalence: null
      harmless: null
      band:
        precision: 0.8
        min_probability: 0.8
        recall: 0.85
    gate:
      margin: 0
      confidence: 0.95
      min_rows: 30
      min_precision: 0.2
      min_recall: 0.2
      bootstrap_samples: 2000
      seed: 0
  market:
    language: en
    ingest:
      source: exports/market.csv
      encoding: utf-8
      columns:
        text: body
        label:
          - verdict
      positive:
        - removed
      negative:
        - kept
      shares:
        test: 0.1
        gate: 0.1
        validation: 0.1
      licence: CC0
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
      precision: null
      recall: null
      prevalence: null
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
      hidden: 16  # enough for so few rows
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
      epochs: 100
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
  forum-linear:
    dataset: forum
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
  forum-fast:
    dataset: forum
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
  market-linear:
    dataset: market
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
checks:
  forum-linear-appeals:
    name: appeals
    bundle: models/forum/linear
    output: reports/forum/runs/linear/checks/appeals.json
    flagged: []
    ingest:
      source: exports/appeals.csv
      columns:
        text: body
        label:
          - verdict
      positive:
        - removed
      negative:
        - kept
tasks:
  market:
    dataset: market
    rows: data/validated/market
    policy: rules/offers.txt
    family: spam
    label: flagged
    posts: 200
  forum:
    dataset: forum
    rows: data/validated/forum
    policy: rules/insults.txt
    family: harassment
    label: flagged
    posts: 200
starts:
  tiny:
    encoder:
      name: encoder
      level: sentence
      watch: encoder
    languages: []
    learner:
      network: ridge
      hidden: 32
      order: 2
      inner_steps: 3
      inner_rate: 1
      learn_rates: true
    training:
      steps: 10
      episodes: 4
      learning_rate: 0.0003
      weight_decay: 0
      contrast: 0.25
      seed: 0
    trial:
      shots:
        - 0
        - 8
      draws: 3
      families:
        - spam
policies:
  pets:
    policy: rules/pets.txt
    examples: exports/pets.csv
    text: body
    label: verdict
    positive:
      - removed
    negative: []
    encoding: utf-8
    language: en
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      level: sentence
      watch: .none
    start: data/starts/policies/tiny
    threshold: 0.5
