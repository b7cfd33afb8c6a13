"""The rounds, and their tally."""

import argparse
import shutil
import signal
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from helpers import shuffle_training_labels
from services import until
from soak import checks
from soak.comments import Community
from soak.disk import enter_namespace
from soak.faults import FAULTS, plan, strike, time_steps
from soak.host import Host


def must_complete(run):
    until(run.is_over, 600)
    state = run.state()
    assert state["type"] == "COMPLETED", f"a run with no fault is {state['name']}: {state['message']}"


def soak(host, rounds, seed):
    community = Community(seed)
    for _ in range(2):  # one batch can leave the gate fewer than its 30 rows
        community.grow()
    host.install(community.rows)
    lengths = time_steps(run := host.trigger())
    must_complete(run)
    live, tally = checks.live_model(None, community.clean_rows()), Counter()
    print(f"With no fault, a retraining takes {sum(lengths.values()):.0f} s.")

    for number, planned in enumerate(rounds, start=1):
        print(
            f"{number:>2}  {'poisoned' if planned.poisoned else 'better':<8}  {planned.fault:<14}", end="  "
        )
        community.grow(partial(checks.score, live))
        host.export(shuffle_training_labels(community.rows) if planned.poisoned else community.rows)
        clean = community.clean_rows()
        before = checks.score(live, clean)

        step = strike(host, run := host.trigger(), planned, lengths, Random(f"fault {seed} {number}"))
        print(f"{f'in {step}' if step else 'missed':<13}", end="  ")
        checks.no_process_is_left(host)
        live = checks.live_model(live, clean)
        if not (survived := run.state()["type"] == "COMPLETED"):
            must_complete(host.trigger())
            live = checks.live_model(live, clean)
        checks.outputs_are_pushed(host)
        checks.no_draft_is_left(host)

        decision, candidate = checks.decision(host, clean)
        assert decision.version == number + 1, "a round must register one version"
        assert candidate < before if planned.poisoned else candidate > before, (
            f"the test's data is at fault: the candidate scores {candidate:.3f}, the live model {before:.3f}"
        )
        outcome = "survived" if survived else "recovered"
        tally.update([outcome, decision.action, *[planned.fault, "landed"] * bool(step)])
        print(
            f"{outcome:<9}  {decision.action:<8}  macro-F1: candidate {candidate:.3f}, "
            f"live {before:.3f} to {checks.score(live, clean):.3f}"
        )

    must_complete(host.trigger())  # it ends what Prefect missed of the last round
    checks.no_run_is_left(host)
    checks.a_clone_can_pull(host)
    host.schedule.terminate()
    assert host.schedule.wait(60) == 0, "`modsift schedule` did not stop cleanly"
    checks.no_process_is_left(host)
    return tally


def main():
    parser = argparse.ArgumentParser("soak", description="Retrain many times, each time with a fault.")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    options = parser.parse_args()
    if options.rounds < (least := max(2, len(options.faults))):
        parser.error(f"--rounds must be at least {least}, for each fault and both of the gate's decisions")
    if not shutil.which("weed"):
        sys.exit("error: the soak test needs SeaweedFS's `weed` on PATH. Run: make soak")
    enter_namespace()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped

    base = Path(mkdtemp(prefix="modsift-soak-"))
    with ExitStack() as stack:
        host = Host(base, stack)
        try:
            tally = soak(host, plan(options.rounds, options.seed, options.faults), options.seed)
            faults = ", ".join(f"{name} {tally[name]}" for name in options.faults)
            print(
                f"{options.rounds} rounds with seed {options.seed}. "
                f"Faults landed: {tally['landed']} ({faults}). "
                f"Survived: {tally['survived']}. Recovered by the next run: {tally['recovered']}. "
                f"Promoted: {tally['promoted']}. Held: {tally['held']}."
            )
            missing = [name for name in (*options.faults, "promoted", "held") if not tally[name]]
            assert not missing, f"no round had: {', '.join(missing)}. Run more rounds"
        except Exception as error:
            host.keep_evidence()
            sys.exit(
                f"\nFailed: {type(error).__name__}: {error}\nThe logs and the disk's files are in {base}."
            )
    shutil.rmtree(base)
    print("Passed.")


if __name__ == "__main__":
    main()
