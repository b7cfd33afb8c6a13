# Every setting of the pipeline. `modsift dataset add` and `modsift model add` write the entries;
# edit them freely, then run `dvc repro`.
version: 1

compute:  # changing these retrains nothing
  accelerator: auto  # auto, cpu or cuda
  devices: 1
  precision: 32-true  # or bf16-mixed, 16-mixed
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

sources:
  sample: e-*.csv
datasets:
  sample:
    language: en
    ingest:
      source: data/sources/sample
      encoding: utf-8
      sheet: May
      quotes: false
      columns:
        text: text
        label:
          - a
          - b
        id: id
        time: day
      cutoff: 2.0
      combine: any
      date_order: day-first
      test_weeks: 1.0
      shares:
        test: 0.1
        gate: 0.1
        validation: 0.1
      licence: CC0
      credit: A forum
      reviews:
        - reviews/f503a85b1614d26a.json
      erased:
        - text-ef097c253ad89d4c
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
      prevalence: 0.02
      harmless: null
      band:
        precision: 0.95
        recall: 0.95
    gate:
      margin: 0
      confidence: 0.95
      min_rows: 30
      min_precision: 0.2
      min_recall: 0.2
      bootstrap_samples: 2000
      seed: 0
  told-br:
    language: pt
    ingest:
      catalog: told-br
      source: .none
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
      precision: null
      recall: null
      prevalence: null
      harmless: null
      band:
        precision: 0.95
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
    needs: tokens
    watch: .none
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
  told-br-lgc:
    dataset: told-br
    model: lgc
    family: lgc
    needs: graph
    watch: .none
    settings:
      seed: 0
      seed_fraction: 0.1
      edge_weight: log-ratio
      ngram: 1
      alpha: 0.5
      word_list: null
      list_node: true
      unlisted_weight: 0.3
      classifier: logistic
      trees: 5
      depth: 5
      folds: 10
