# The stages. plan.yaml, which modsift writes from params.yaml, says for which entries each of them runs.
# Each stage watches its own entry in data/settings.yaml, which holds hashes of its settings and of its code.
vars:
  - plan.yaml

stages:
  link:
    desc: Outside the source checkout, point pipeline/modsift at the installed package.
    cmd: modsift link
    outs:
      - data/.none:
          cache: false

  configure:
    desc: Fill in the defaults, and hash the code that each stage runs.
    cmd: modsift configure
    deps:
      - params.yaml
      - plan.yaml
      - pipeline/modsift
      - data/.none
    outs:
      - data/settings.yaml:
          cache: false

  # Datasets

  fetch:
    foreach: ${plan.sources}
    do:
      desc: Copy a source that DVC cannot watch, such as a URL, a glob or a function.
      cmd: modsift stage fetch ${key}
      params:
        - data/settings.yaml: ["fetch.${key}"]
      outs:
        - data/sources/${key}:
            persist: true
            cache: false  # ingest's output is stored, so the raw files need not be
      always_changed: true  # the stages below rerun only if the copy changed

  collect:
    foreach: ${plan.queues}
    do:
      desc: Copy the moderators' decisions from the review queue.
      cmd: modsift stage collect ${key}
      params:
        - data/settings.yaml: ["collect.${key}"]
      outs:
        - data/decided/${key}:
            persist: true
            cache: false
      always_changed: true  # the stages below rerun only if there are new decisions

  lend:
    foreach: ${plan.loans}
    do:
      desc: Pass one dataset's labelled rows to another that borrows them.
      cmd: modsift stage lend ${key}
      params:
        - data/settings.yaml: ["lend.${key}"]
      deps:
        - data/validated/${item.lender}
      outs:
        - data/lent/${item.borrower}/${item.lender}

  ingest:
    foreach: ${plan.datasets}
    do:
      desc: Read the source into one table, and give each row its split.
      cmd: modsift stage ingest ${key}
      params:
        - data/settings.yaml: ["ingest.${key}"]
      deps:
        - ${item.source}
        - ${item.decided}
        - ${item.lent}
      outs:
        - data/ingested/${key}

  validate:
    foreach: ${plan.datasets}
    do:
      desc: Set aside the rows that cannot be used, and stop if there are too many.
      cmd: modsift stage validate ${key}
      params:
        - data/settings.yaml: ["validate.${key}"]
      deps:
        - data/ingested/${key}
      outs:
        - data/validated/${key}
        - reports/${key}/validation

  preprocess:
    foreach: ${plan.datasets}
    do:
      desc: Tokenise the rows that training may read.
      cmd: modsift stage preprocess ${key}
      params:
        - data/settings.yaml: ["preprocess.${key}"]
      deps:
        - data/validated/${key}
      outs:
        - data/tokens/${key}

  embed:
    foreach: ${plan.vectors}
    do:
      desc: Make word vectors, if a model reads them.
      cmd: modsift stage embed ${key}
      params:
        - data/settings.yaml: ["embed.${key}"]
      deps:
        - data/tokens/${key}
        - ${item.file}
      outs:
        - data/vectors/${key}

  build_graph:
    foreach: ${plan.graphs}
    do:
      desc: Join texts and tokens in a graph, if a model reads it.
      cmd: modsift stage build_graph ${key}
      params:
        - data/settings.yaml: ["build_graph.${key}"]
      deps:
        - data/tokens/${key}
        - data/vectors/${key}
      outs:
        - data/graph/${key}

  # Models

  train:
    foreach: ${plan.runs}
    do:
      desc: Train one model, and score its held-out rows.
      cmd: modsift stage train ${key}
      params:
        - data/settings.yaml: ["train.${key}"]
      deps:
        - ${item.rows}
        - ${item.reads}  # vectors, a graph, the models that it learns from, or the user's files
        - ${item.also_reads}
        - ${item.and_reads}
      outs:
        - data/trained/${item.dataset}/${item.tier}/${item.model}
      plots:
        - reports/${item.dataset}/curves/${item.model}:  # DVCLive's folder, empty unless Lightning trains
            x: step

  calibrate:
    foreach: ${plan.runs}
    do:
      desc: Choose the calibration, thresholds and band, and write the bundle.
      cmd: modsift stage calibrate ${key}
      params:
        - data/settings.yaml: ["calibrate.${key}"]
      deps:
        - data/trained/${item.dataset}/${item.tier}/${item.model}
      outs:
        - models/${item.dataset}/${item.model}

  evaluate:
    foreach: ${plan.runs}
    do:
      desc: Measure the bundle on the validation and test splits.
      cmd: modsift stage evaluate ${key}
      params:
        - data/settings.yaml: ["evaluate.${key}"]
      deps:
        - models/${item.dataset}/${item.model}
        - data/validated/${item.dataset}
      outs:
        - reports/${item.dataset}/runs/${item.model}/figures.json
        - reports/${item.dataset}/runs/${item.model}/details.json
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

  resolve:
    foreach: ${plan.references}
    do:
      desc: Copy a version from the registry, such as the live one, for a check.
      cmd: modsift stage resolve ${key}
      params:
        - data/settings.yaml: ["resolve.${key}"]
      outs:
        - ${item.folder}:
            persist: true
            cache: false
      always_changed: true

  check:
    foreach: ${plan.checks}
    do:
      desc: Measure a bundle on other data.
      cmd: modsift stage check ${key}
      params:
        - data/settings.yaml: ["check.${key}"]
      deps:
        - ${item.bundle}
        - ${item.source}
      outs:
        - ${item.output}

  report:
    foreach: ${plan.datasets}
    do:
      desc: Put a dataset's models side by side, and copy the best.
      cmd: modsift stage report ${key}
      params:
        - data/settings.yaml: ["report.${key}"]
        - plan.yaml: [shown]  # an empty key, or else `dvc exp show` has a column for each path in that file
      deps:
        - reports/${key}/runs
      outs:
        - reports/${key}/report.html
        - reports/${key}/metrics.json
        - ${item.best}
      metrics:
        - reports/${key}/summary.json

  # Policies

  task:
    foreach: ${plan.tasks}
    do:
      desc: Choose the posts that break one policy, and those that keep it.
      cmd: modsift stage task ${key}
      params:
        - data/settings.yaml: ["task.${key}"]
      deps:
        - ${item.rows}
        - ${item.policy}
      outs:
        - ${item.output}

  encode:
    foreach: ${plan.starts}
    do:
      desc: Turn every task's posts into vectors.
      cmd: modsift stage encode ${key}
      params:
        - data/settings.yaml: ["encode.${key}"]
      deps:
        - data/tasks
        - ${item.encoder}
      outs:
        - data/encoded/policies/${key}

  meta_train:
    foreach: ${plan.starts}
    do:
      desc: Learn a start from which a new policy adapts quickly.
      cmd: modsift stage meta_train ${key}
      params:
        - data/settings.yaml: ["meta_train.${key}"]
      deps:
        - data/encoded/policies/${key}
      outs:
        - data/starts/policies/${key}
      plots:
        - reports/policies/curves/${key}:
            x: step

  meta_evaluate:
    foreach: ${plan.starts}
    do:
      desc: Measure that way of learning on groups of tasks that it did not see.
      cmd: modsift stage meta_evaluate ${key}
      params:
        - data/settings.yaml: ["meta_evaluate.${key}"]
      deps:
        - data/encoded/policies/${key}
      outs:
        - reports/policies/${key}/tasks.json
      metrics:
        - reports/policies/${key}/metrics.json

  adapt:
    foreach: ${plan.policies}
    do:
      desc: Make a model from the text of a policy and its examples.
      cmd: modsift stage adapt ${key}
      params:
        - data/settings.yaml: ["adapt.${key}"]
      deps:
        - ${item.policy}
        - ${item.examples}
        - ${item.start}
      outs:
        - models/policies/${key}
