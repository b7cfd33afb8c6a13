"""Reporting a failed retraining. It needs no Prefect server, whose outage may be the failure."""

import sys
import time

from modsift.core.errors import ModsiftError, NetworkError
from modsift.workspace.alerts import Alerts

PAUSES = (1, 5, 0)
"""The seconds after each attempt. They are no setting, since params.yaml may be what is broken."""


def report_failure(message: str) -> None:
    for pause in PAUSES:
        try:
            Alerts().failed(message)
            return
        except ModsiftError as error:
            print(f"Warning: {error}", file=sys.stderr)
            if not isinstance(error, NetworkError):
                return
        time.sleep(pause)
