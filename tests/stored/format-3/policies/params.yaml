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

sources: {}
datasets:
  insults:
    language: en
    ingest:
      source: insults.csv
      encoding: utf-8
      columns:
        text: text
        label:
          - label
      positive:
        - flagged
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
  offers:
    language: en
    ingest:
      source: offers.csv
      encoding: utf-8
      columns:
        text: text
        label:
          - label
      positive:
        - flagged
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
  pets:
    language: en
    ingest:
      source: pets.csv
      encoding: utf-8
      columns:
        text: text
        label:
          - label
      positive:
        - flagged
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
  insults-linear:
    dataset: insults
    model: linear
    family: linear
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
  offers-linear:
    dataset: offers
    model: linear
    family: linear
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
  pets-linear:
    dataset: pets
    model: linear
    family: linear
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
tasks:
  insults:
    dataset: insults
    rows: data/validated/insults
    policy: insults.txt
    family: insults
    label: flagged
    posts: 200
  offers:
    dataset: offers
    rows: data/validated/offers
    policy: offers.txt
    family: offers
    label: flagged
    posts: 200
  pets:
    dataset: pets
    rows: data/validated/pets
    policy: pets.txt
    family: pets
    label: flagged
    posts: 200
starts:
  ridge:
    encoder:
      name: encoder
      level: sentence
      watch: encoder
    languages: []
    learner:
      network: ridge
      hidden: 4
      order: 2
      inner_steps: 3
      inner_rate: 0.3
      learn_rates: true
    training:
      steps: 5
      episodes: 4
      learning_rate: 0.0003
      weight_decay: 0
      contrast: 0.25
      seed: 0
    trial:
      shots:
        - 0
        - 4
        - 8
        - 16
      draws: 21
      families: []
  concatenation:
    encoder:
      name: encoder
      level: sentence
      watch: encoder
    languages: []
    learner:
      network: concatenation
      hidden: 4
      order: 2
      inner_steps: 3
      inner_rate: 0.3
      learn_rates: true
    training:
      steps: 5
      episodes: 4
      learning_rate: 0.0003
      weight_decay: 0
      contrast: 0.25
      seed: 0
    trial:
      shots:
        - 0
        - 4
        - 8
        - 16
      draws: 21
      families: []
  attention:
    encoder:
      name: encoder
      level: sentence
      watch: encoder
    languages: []
    learner:
      network: attention
      hidden: 4
      order: 2
      inner_steps: 3
      inner_rate: 0.3
      learn_rates: true
    training:
      steps: 5
      episodes: 4
      learning_rate: 0.0003
      weight_decay: 0
      contrast: 0.25
      seed: 0
    trial:
      shots:
        - 0
        - 4
        - 8
        - 16
      draws: 21
      families: []
  sbert:
    encoder:
      name: encoder
      level: sentence
      watch: encoder
    languages: []
    learner:
      network: sbert
      hidden: 4
      order: 2
      inner_steps: 3
      inner_rate: 0.3
      learn_rates: true
    training:
      steps: 5
      episodes: 4
      learning_rate: 0.0003
      weight_decay: 0
      contrast: 0.25
      seed: 0
    trial:
      shots:
        - 0
        - 4
        - 8
        - 16
      draws: 21
      families: []
policies:
  ridge:
    policy: offers.txt
    examples: e.csv
    text: text
    label: label
    positive: []
    negative: []
    encoding: utf-8
    language: en
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      level: sentence
      watch: .none
    start: data/starts/policies/ridge
    threshold: 0.5
  concatenation:
    policy: offers.txt
    examples: e.csv
    text: text
    label: label
    positive: []
    negative: []
    encoding: utf-8
    language: en
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      level: sentence
      watch: .none
    start: data/starts/policies/concatenation
    threshold: 0.5
  attention:
    policy: offers.txt
    examples: e.csv
    text: text
    label: label
    positive: []
    negative: []
    encoding: utf-8
    language: en
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      level: sentence
      watch: .none
    start: data/starts/policies/attention
    threshold: 0.5
  sbert:
    policy: offers.txt
    examples: e.csv
    text: text
    label: label
    positive: []
    negative: []
    encoding: utf-8
    language: en
    encoder:
      name: sentence-transformers/all-mpnet-base-v2
      level: sentence
      watch: .none
    start: data/starts/policies/sbert
    threshold: 0.5
