# The production deployments. Start a worker for each pool in its own workspace, then: prefect deploy --all
name: modsift

# A run uses the workspace in which its worker was started.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: scheduled
    entrypoint: flows/retrain.py:retrain
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: modsift-cpu
      job_variables:
        working_dir: .

  # After a promotion or a rollback by hand. Each retraining runs this flow by itself.
  - name: by-hand
    entrypoint: flows/rescore.py:rescore
    concurrency_limit:
      limit: 1
      collision_strategy: ENQUEUE
    work_pool:
      name: modsift-cpu
      job_variables:
        working_dir: .

  # prefect deployment run tune/search --param dataset=forum --param model=lstm
  - name: search
    entrypoint: flows/tune.py:tune
    concurrency_limit:
      limit: 1
      collision_strategy: ENQUEUE
    work_pool:
      name: modsift-cpu
      job_variables:
        working_dir: .

  - name: gpu
    entrypoint: flows/worker.py:train_stage
    # Stages that started together would share one GPU's memory. Raise it to the number of GPU hosts.
    concurrency_limit:
      limit: 1
      collision_strategy: ENQUEUE
    work_pool:
      name: modsift-gpu
      job_variables:
        working_dir: .
