# The stages of each entry under `sources`, `datasets`, `runs`, `checks`, `tasks`, `starts` and `policies` in params.yaml.
vars:
  - code: pipeline/modsift

stages:
  link:
    desc: Outside the source checkout, point pipeline/modsift at the installed package. Complete an earlier release's params.yaml.
    cmd: modsift link --migrate
    outs:
      - data/linked:
          cache: false

  fetch:
    foreach: ${sources}
    do:
      cmd: modsift stage fetch ${key}
      # DVC cannot watch a server, a glob or a function. The stages below rerun only if the copy changed.
      always_changed: true
      deps:
        - data/linked
        - ${code}/version.py
        - ${code}/stages/fetch.py
        - ${code}/config
        - ${code}/storage
      params:
        - sources.${key}
      outs:
        - data/sources/${key}:
            persist: true
            cache: false  # ingest's output is stored, so the raw files need not be

  ingest:
    foreach: ${datasets}
    do:
      cmd: modsift stage ingest ${key}
      deps:
        - ${item.ingest.source}
        - data/linked
        - ${code}/version.py
        - ${code}/stages/ingest.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
      params:
        - datasets.${key}.ingest
      outs:
        - data/ingested/${key}

  validate:
    foreach: ${datasets}
    do:
      cmd: modsift stage validate ${key}
      deps:
        - data/ingested/${key}
        - ${code}/version.py
        - ${code}/stages/validate.py
        - ${code}/config
        - ${code}/datasets
        - ${code}/validation
      params:
        - datasets.${key}.validation
      outs:
        - data/validated/${key}
        - reports/${key}/validation

  preprocess:
    foreach: ${datasets}
    do:
      cmd: modsift stage preprocess ${key}
      deps:
        - data/validated/${key}
        - ${code}/version.py
        - ${code}/stages/preprocess.py
        - ${code}/config
        - ${code}/datasets
        - ${code}/text
      params:
        - datasets.${key}.language
        - datasets.${key}.preprocess
      outs:
        - data/tokens/${key}

  embed:
    foreach: ${datasets}
    do:
      cmd: modsift stage embed ${key}
      deps:
        - data/tokens/${key}
        - ${item.embed.file}
        - ${code}/version.py
        - ${code}/stages/embed.py
        - ${code}/config
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
      params:
        - datasets.${key}.embed
      outs:
        - data/vectors/${key}

  build_graph:
    foreach: ${datasets}
    do:
      cmd: modsift stage build_graph ${key}
      deps:
        - data/tokens/${key}
        - data/vectors/${key}
        - ${code}/version.py
        - ${code}/stages/build_graph.py
        - ${code}/config
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
      params:
        - datasets.${key}.graph
      outs:
        - data/graph/${key}

  train:
    foreach: ${runs}
    do:
      cmd: modsift stage train ${key}
      deps:
        - data/tokens/${item.dataset}/rows.parquet
        - data/${item.needs}/${item.dataset}
        - ${item.watch}
        - ${code}/version.py
        - ${code}/stages/train.py
        - ${code}/config
        - ${code}/storage/web.py
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/evaluation
        - ${code}/models/base
        - ${code}/models/bundle.py
        - ${code}/models/registry.py
        - ${code}/models/teachers.py
        - ${code}/models/pretrained
        - ${code}/models/${item.code}
      params:
        - runs.${key}
        - datasets.${item.dataset}.language
        - datasets.${item.dataset}.preprocess
        - datasets.${item.dataset}.decisions
      outs:
        - models/${item.dataset}/${item.model}

  evaluate:
    foreach: ${runs}
    do:
      cmd: modsift stage evaluate ${key}
      deps:
        - models/${item.dataset}/${item.model}
        - data/validated/${item.dataset}
        - ${code}/version.py
        - ${code}/stages/evaluate.py
        - ${code}/config
        - ${code}/storage/web.py
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/models/base
        - ${code}/models/bundle.py
        - ${code}/models/registry.py
        - ${code}/models/teachers.py
        - ${code}/models/explain.py
        - ${code}/models/pretrained
        - ${code}/models/${item.code}
        - ${code}/evaluation
        - ${code}/report/details.py
      params:
        - evaluate
      outs:
        - reports/${item.dataset}/runs/${item.model}/figures.json
        - reports/${item.dataset}/runs/${item.model}/details.json
        # A student's `needs` is the folder of its dataset's teachers.
        - data/${item.role}/${item.dataset}/${item.model}.json
      plots:
        - reports/${item.dataset}/runs/${item.model}/precision_recall.json:
            x: recall
            y: precision
        - reports/${item.dataset}/runs/${item.model}/roc.json:
            x: false_positive_rate
            y: recall
        - reports/${item.dataset}/runs/${item.model}/confusion.json:
            template: confusion
            x: predicted
            y: actual

  check:
    foreach: ${checks}
    do:
      cmd: modsift stage check ${key}
      deps:
        - ${item.bundle}
        - ${item.ingest.source}
        - data/linked
        - ${code}/version.py
        - ${code}/stages/check.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/models
        - ${code}/evaluation
      params:
        - checks.${key}
        - evaluate
      outs:
        - ${item.output}

  report:
    foreach: ${datasets}
    do:
      cmd: modsift stage report ${key}
      deps:
        # A folder, so the stage follows however many runs the dataset has.
        - reports/${key}/runs
        - ${code}/version.py
        - ${code}/stages/report.py
        - ${code}/config
        - ${code}/evaluation
        - ${code}/report
      outs:
        - reports/${key}/report.html
      metrics:
        - reports/${key}/metrics.json

  task:
    foreach: ${tasks}
    do:
      cmd: modsift stage task ${key}
      deps:
        - ${item.rows}
        - ${item.policy}
        - data/linked
        - ${code}/version.py
        - ${code}/stages/task.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/meta/tasks.py
      params:
        - tasks.${key}
      outs:
        - data/tasks/${item.dataset}/${key}.parquet

  encode:
    foreach: ${starts}
    do:
      cmd: modsift stage encode ${key}
      deps:
        - data/tasks
        - ${item.encoder.watch}
        - ${code}/version.py
        - ${code}/stages/encode.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/models/base
        - ${code}/models/policy
        - ${code}/meta
      params:
        - tasks
        - starts.${key}.encoder
        - starts.${key}.languages
      outs:
        - data/encoded/policies/${key}

  meta_train:
    foreach: ${starts}
    do:
      cmd: modsift stage meta_train ${key}
      deps:
        - data/encoded/policies/${key}
        - ${code}/version.py
        - ${code}/stages/meta_train.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/models/base
        - ${code}/models/policy
        - ${code}/meta
      params:
        - starts.${key}.encoder
        - starts.${key}.learner
        - starts.${key}.training
      outs:
        - data/starts/policies/${key}
      plots:
        - reports/policies/${key}/support_loss.json:
            x: step
            y: support_loss
        - reports/policies/${key}/query_accuracy.json:
            x: step
            y: query_accuracy

  meta_evaluate:
    foreach: ${starts}
    do:
      cmd: modsift stage meta_evaluate ${key}
      deps:
        - data/encoded/policies/${key}
        - ${code}/version.py
        - ${code}/stages/meta_evaluate.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/models/base
        - ${code}/models/policy
        - ${code}/meta
      params:
        - starts.${key}
      outs:
        - reports/policies/${key}/tasks.json
      metrics:
        - reports/policies/${key}/metrics.json

  adapt:
    foreach: ${policies}
    do:
      cmd: modsift stage adapt ${key}
      deps:
        - ${item.policy}
        - ${item.examples}
        - ${item.start}
        - ${item.encoder.watch}
        - data/linked
        - ${code}/version.py
        - ${code}/stages/adapt.py
        - ${code}/config
        - ${code}/storage
        - ${code}/datasets
        - ${code}/text
        - ${code}/embeddings
        - ${code}/graph
        - ${code}/evaluation
        - ${code}/models/base
        - ${code}/models/bundle.py
        - ${code}/models/registry.py
        - ${code}/models/policy
      params:
        - policies.${key}
      outs:
        - models/policies/${key}
