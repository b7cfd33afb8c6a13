"""What every task shares: its log, and which failures are retried."""

from collections.abc import Callable
from functools import partial
from typing import Any

from prefect import State, Task, get_run_logger
from prefect.cache_policies import NO_CACHE

from modsift.core.errors import ModsiftError, NetworkError, message_of
from modsift.workspace.params import RetrainSettings
from modsift.workspace.runner.process import Log, redact


def log() -> Log:
    return partial(get_run_logger().info, "%s")


def _network_fault(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, NetworkError)


def without_data(name: str, error: Exception) -> ModsiftError:
    """Return the error as Prefect and the webhook may see it."""
    if isinstance(error, ModsiftError):
        return type(error)(redact(str(error)))
    if isinstance(error, OSError) and error.errno:
        return ModsiftError(redact(message_of(error)))
    return ModsiftError(
        f"{name} raised {type(error).__name__}. Its message may quote data; run that step by hand to see it."
    )


def step(name: str, work: Callable[..., Any], settings: RetrainSettings) -> Task[..., Any]:
    def run(*arguments: Any) -> Any:
        try:
            return work(*arguments)
        except Exception as error:
            failure = without_data(name, error)
        # Raised out here, it carries no cause into Prefect's log, and a cause may quote data or a credential.
        raise failure

    return Task(
        run,
        name=name.partition("@")[0],
        task_run_name=name,
        cache_policy=NO_CACHE,  # DVC is the cache
        retries=settings.retries,
        retry_delay_seconds=[settings.retry_seconds * 2**attempt for attempt in range(settings.retries)],
        retry_condition_fn=_network_fault,
    )
