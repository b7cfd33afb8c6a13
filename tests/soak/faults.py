"""The faults, and the seeded plan of which strikes when."""

import time
from contextlib import contextmanager, suppress
from random import Random
from typing import NamedTuple

import psutil

from services import until
from soak.disk import full
from soak.host import command_of

STEPS = (
    *("configure", "ingest", "validate", "preprocess", "train", "calibrate", "evaluate", "report"),
    *("gate", "push", "publish"),
)
"""A retraining's steps, in order. The first includes the start of the process."""


def _kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _started_by(run):
    with suppress(psutil.NoSuchProcess):
        return run.process.children(recursive=True)
    return []


# Each fault yields whether it struck a run that was going, and ends with its block.


@contextmanager
def kill_run(host, run, random):
    """Half of the time the run's children are spared, so that its watchdog must end them."""
    victims, going = [run.process, *_started_by(run) * (random.random() < 0.5)], not run.is_over()
    _kill(victims)
    yield going


@contextmanager
def kill_stage(host, run, random):
    """Kill DVC or the command under it. Between two stages, wait for the next."""
    victims = []
    while not (victims or run.is_over()):
        commands = {each: command_of(each) for each in _started_by(run)}
        victims = [each for each, text in commands.items() if "bin/dvc " in text or "bin/modsift " in text]
        time.sleep(0.02)
    _kill(random.sample(victims, min(1, len(victims))))
    yield bool(victims)


@contextmanager
def full_disk(host, run, random):
    going = not run.is_over()  # a run may fail while the last bytes are being taken
    with full(host.disk):
        yield going


@contextmanager
def s3_outage(host, run, random):
    host.s3.kill()
    yield not run.is_over()
    host.s3.start()


@contextmanager
def prefect_outage(host, run, random):
    host.prefect.close()
    yield not run.is_over()
    host.start_prefect()


FAULTS = {each.__name__: each for each in (kill_run, kill_stage, full_disk, s3_outage, prefect_outage)}


class Round(NamedTuple):
    poisoned: bool
    fault: str
    step: str
    share: float
    """How far into the step the fault strikes."""
    seconds: float | None
    """How long it lasts, or None for until the run ends, and at most the length of a whole run."""


def plan(rounds, seed, faults):
    """Deal from shuffled decks, so that every fault and every step comes up before any comes twice."""
    random = Random(f"plan {seed}")

    def deal(deck):
        return [each for _ in range(rounds) for each in random.sample(deck, len(deck))][:rounds]

    return [
        Round(poisoned, fault, step, random.random(), random.uniform(1, 8) if brief else None)
        for poisoned, fault, step, brief in zip(
            deal([False, True]), deal(faults), deal(STEPS), deal([False, False, True]), strict=True
        )
    ]


def _wait_for(run, step, seconds=600):
    """Return when the step has finished, the run is over, or the time is up."""
    deadline = time.monotonic() + seconds
    while step not in run.finished_steps() and not run.is_over() and time.monotonic() < deadline:
        time.sleep(0.1)


def time_steps(run):
    """Return the seconds that each step of a run takes."""
    lengths = {}
    for step in STEPS:
        start = time.monotonic()
        _wait_for(run, step)
        lengths[step] = time.monotonic() - start
    assert run.finished_steps() >= set(STEPS), "the first retraining failed"
    return lengths


def strike(host, run, planned, lengths, random):
    """Return the step in which the fault landed, if it did, once both the fault and the run are over."""
    for step in STEPS[: STEPS.index(planned.step)]:
        _wait_for(run, step)
    _wait_for(run, planned.step, planned.share * lengths[planned.step])
    with FAULTS[planned.fault](host, run, random) as landed:
        step = next((each for each in STEPS if each not in run.finished_steps()), "exit")
        if planned.seconds:
            time.sleep(planned.seconds)
        else:
            _wait_for(run, None, sum(lengths.values()))
    until(run.is_over, 600)
    return step if landed else None
