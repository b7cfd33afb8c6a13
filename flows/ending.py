"""Ending runs that cannot end by themselves."""

from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.states import Cancelling


def cancel(client: SyncPrefectClient, run: UUID) -> None:
    """Prefect stops a process only on Cancelling, and cancels at once a run that has none."""
    client.set_flow_run_state(run, Cancelling(message="The caller gave up."))
