"""Choosing the CPU or some GPUs for a training. No two trainings of one user share a GPU."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from filelock import FileLock, Timeout

from modsift.core.cache import cache_folder
from modsift.core.errors import ModsiftError
from modsift.models.settings import Compute

_TAKEN = "MODSIFT_TAKEN_GPUS"
"""How the first process of DDP tells its copies which cards it holds for them."""
_POLL_SECONDS = 1


def _cuda_fault(card: int) -> str | None:
    """PyTorch counts a card even if the driver is too old, or if it has no kernels for that card."""
    try:
        (torch.ones(1, device=f"cuda:{card}") + 1).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def count_gpus(compute: Compute) -> int:
    gpus = 0 if compute.accelerator == "cpu" else torch.cuda.device_count()
    if gpus < compute.devices and (gpus or compute.accelerator == "cuda"):
        raise ModsiftError(
            f"The compute settings ask for {compute.devices} of this machine's GPUs, but PyTorch finds "
            f"{gpus or 'no GPU'}. Change compute.accelerator or compute.devices."
        )
    return gpus


def _lock(card: int) -> FileLock:
    """Each process numbers the cards that it sees from 0, so a lock has the machine's own name for one."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[card].strip().replace("/", "-") if visible else card
    return FileLock(cache_folder() / f"gpu-{os.uname().nodename}-{name}.lock", blocking=False)


@contextmanager
def _free_cards(gpus: int, needed: int) -> Iterator[list[int]]:
    """Wait for enough cards. It holds none meanwhile, or two trainings could each wait for the other's."""
    has_said = False
    while True:
        with ExitStack() as held:
            cards = list[int]()
            for card in range(gpus):
                with suppress(Timeout):
                    held.enter_context(_lock(card))
                    cards.append(card)
                if len(cards) == needed:
                    break
            if len(cards) == needed:
                os.environ[_TAKEN] = " ".join(map(str, cards))
                held.callback(os.environ.pop, _TAKEN, None)
                held.callback(torch.cuda.empty_cache)  # this process may go on to other stages
                yield cards
                return
        if not has_said:
            print("  Waiting for a GPU that another training has.", flush=True)
        has_said = True
        time.sleep(_POLL_SECONDS)


@contextmanager
def devices(compute: Compute) -> Iterator[dict[str, Any]]:
    """Yield the Trainer's arguments. Lightning's 'auto' would pick Apple's GPU, with no sparse kernels."""
    on_cpu = {"accelerator": "cpu", "devices": compute.devices}
    if not (gpus := count_gpus(compute)):
        yield on_cpu
        return
    with ExitStack() as held:
        if rank := int(os.environ.get("LOCAL_RANK", 0)):
            cards = list(map(int, os.environ.get(_TAKEN, "").split() or range(compute.devices)))
        else:
            cards = held.enter_context(_free_cards(gpus, compute.devices))
        # A process of DDP tries its own card, since a context takes memory.
        if not (fault := _cuda_fault(cards[rank])):
            yield {"accelerator": "cuda", "devices": cards}
            return
    problem = f"This machine has a GPU, but CUDA does not work ({fault})"
    if compute.accelerator == "cuda":
        raise ModsiftError(f"{problem}. Check its driver, or change compute.accelerator.")
    print(f"Warning: {problem}, so this trains on the CPU.", flush=True)
    yield on_cpu
