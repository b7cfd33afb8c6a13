"""`modsift retrain`."""

import sys

from flows.alerting import report_failure
from flows.retrain import retrain

if __name__ == "__main__":
    try:
        state = retrain(return_state=True)
    except RuntimeError as error:  # how Prefect reports a server that it cannot reach or start
        message = f"{error}. Check PREFECT_API_URL, or unset it to use a temporary server."
        report_failure(message)
        sys.exit(f"error: {message}")
    sys.exit(None if state.is_completed() else f"error: retraining failed.\n{state.message}")
