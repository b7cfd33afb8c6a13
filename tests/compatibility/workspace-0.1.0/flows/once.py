"""`modsift retrain`."""

import sys

from flows.retrain import retrain

if __name__ == "__main__":
    try:
        state = retrain(return_state=True)
    except RuntimeError as error:  # how Prefect reports a server that it cannot reach or start
        sys.exit(f"error: {error}. Check PREFECT_API_URL, or unset it to use a temporary server.")
    sys.exit(None if state.is_completed() else f"error: retraining failed.\n{state.message}")
