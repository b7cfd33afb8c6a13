"""How many threads a process should start, on a machine of which it may have only a part."""

import os

THREADS = "OMP_NUM_THREADS"


def usable_cores() -> int:
    """Return the fewer of the cores that this process may run on, and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def threads() -> int:
    """The user's own number comes first."""
    given = os.environ.get(THREADS, "")
    return int(given) if given.isdecimal() and int(given) else usable_cores()


def keep_to_quota() -> None:
    """Torch and BLAS count the machine's cores, and so many threads would spend a small quota on waiting."""
    if THREADS not in os.environ and (cores := usable_cores()) < (os.cpu_count() or 1):
        from threadpoolctl import threadpool_limits

        os.environ[THREADS] = str(cores)
        threadpool_limits(cores)  # for the libraries that are loaded already
