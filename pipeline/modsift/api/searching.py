"""Choosing which settings to try next, and judging the best of them."""

import time
from collections.abc import Callable, Iterator
from itertools import product
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState
from pydantic import BaseModel

from modsift.api.trials import Request, Trial
from modsift.core.errors import ModsiftError
from modsift.evaluation.metrics import EvaluateSettings, paired_gains
from modsift.evaluation.run import unpacked

STUDY_VERSION = 1
_RANDOM_TRIALS = 6

Values = dict[str, Any]
Train = Callable[[Request], Trial]


class Study(BaseModel):
    """A search so far. It is stored, so it holds settings and figures only."""

    version: int = STUDY_VERSION
    key: str = ""
    """A hash of all that the figures depend on."""
    space: dict[str, list[Any]]
    is_grid: bool = False
    """Whether the points are tried in order, and none is pruned."""
    trials: list[Trial] = []

    def points(self) -> list[Values]:
        return [dict(zip(self.space, values, strict=True)) for values in product(*self.space.values())]

    def find(self, settings: Values) -> Trial | None:
        return next((each for each in self.trials if each.settings == settings), None)

    def best(self, current: Values) -> Trial:
        """Return the trial with the highest figure. The current settings win a tie."""
        done = [each for each in self.trials if each.state == "done"]
        return max(done, key=lambda each: (each.macro_f1, each.settings == current))

    def add(self, trial: Trial, current: Values) -> None:
        """Only the trials that a verdict may compare keep their answers. An error might quote a comment."""
        others = [each for each in self.trials if each.settings != trial.settings]
        self.trials = [*others, trial.model_copy(update={"error": ""})]
        best = self.best(current)
        for each in self.trials:
            if each.macro_f1 != best.macro_f1 and each.settings != current:
                each.answered = None

    def _suggested(self, untried: list[Values]) -> Values:
        """Ask Optuna's TPE, which sees a value as its position. A resumed search gets the same answers."""
        ranges: dict[str, BaseDistribution] = {
            name: IntDistribution(0, len(values) - 1) for name, values in self.space.items()
        }

        def positions(settings: Values) -> dict[str, int]:
            return {name: values.index(settings[name]) for name, values in self.space.items()}

        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=len(self.trials))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for each in self.trials:
            # The user's own settings may lie outside the space.
            if all(each.settings[name] in values for name, values in self.space.items()):
                state = TrialState.COMPLETE if each.state == "done" else TrialState.PRUNED
                point = positions(each.settings)
                study.add_trial(
                    optuna.create_trial(state=state, value=each.macro_f1, params=point, distributions=ranges)
                )
        wanted = study.ask(ranges).params
        # Training is seeded, so a point that was tried gives way to the nearest that was not.
        return min(
            untried, key=lambda each: sum(abs(k - wanted[name]) for name, k in positions(each).items())
        )

    def request(self, current: Values, trials: int) -> Request | None:
        """Return what to train next, if anything: first the current settings, which are never pruned."""
        first = self.find(current)
        if not (first and first.answered):
            return Request(settings=current)
        untried = [each for each in self.points() if not self.find(each)]
        if len(self.trials) >= trials or not untried:
            return None
        if self.is_grid:
            return Request(settings=untried[0])
        curves = [each.losses for each in self.trials if each.losses]
        return Request(settings=self._suggested(untried), curves=curves)


def search(
    study: Study, current: Values, train: Train, trials: int, seconds: float | None = None
) -> Iterator[Trial]:
    """Yield each trial once it is in the study, until that has so many. One that time stops is left out."""
    start = time.monotonic()
    while request := study.request(current, trials):
        if seconds is not None:
            request.seconds = max(seconds - (time.monotonic() - start), 0)
        is_late = request.seconds == 0
        trial = Trial(settings=request.settings, state="stopped") if is_late else train(request)
        if trial.state != "done" and request.settings == current:
            cause = trial.error or "The time ran out. Give more --minutes."
            raise ModsiftError(f"The current settings gave no figure to compare with. {cause}")
        if trial.state == "stopped":
            yield trial
            return
        study.add(trial, current)
        yield trial


class Outcome(NamedTuple):
    """What a search found."""

    current: Trial
    best: Trial
    trials: list[Trial]
    is_real: bool
    """Whether the best trial's lead over the current settings is more than noise."""
    verdict: str

    @property
    def changes(self) -> Values:
        """The best trial's settings, where they differ from the current ones."""
        before = self.current.settings
        return {name: value for name, value in self.best.settings.items() if value != before[name]}


def outcome_of(study: Study, current: Values, settings: EvaluateSettings) -> Outcome:
    first, best, count = study.find(current), study.best(current), len(study.trials)
    assert first and first.answered and first.macro_f1 is not None
    assert best.answered and best.macro_f1 is not None
    rows, gain = best.answered, best.macro_f1 - first.macro_f1
    figure = f"macro-F1 {best.macro_f1:.3f} on {len(rows.weights):,} held-out rows"
    if best is first:
        found = "No trial beat the current settings" if count > 1 else "Only the current settings were tried"
        return Outcome(first, best, study.trials, False, f"{found}: {figure}.")
    verdict = (
        f"The best of {count} trials has {figure}, against {first.macro_f1:.3f} for the current settings. "
        "It was chosen on those rows, so expect less of a gain on new comments.\n"
    )
    if rows.are_too_few:
        verdict += "The rows are too few to tell its lead from noise."
        return Outcome(first, best, study.trials, False, verdict)
    answers = map(unpacked, (rows.y_true, rows.y_pred, first.answered.y_pred))
    y_true, ours, theirs = answers
    gains = paired_gains(
        y_true, ours, theirs, np.array(rows.weights), settings.bootstrap_samples, settings.seed
    )
    # Each trial had its chance to be lucky, so they share the 5% (Bonferroni). The draws are too few for
    # a percentile so far out.
    margin = NormalDist().inv_cdf(1 - 0.025 / (count - 1)) * float(gains.std())
    is_real = 0 < margin < gain
    verdict += (
        f"Its lead {'is more than noise' if is_real else 'may be noise'}: by a paired bootstrap that allows "
        f"for the number of trials, the 95% interval is {gain - margin:+.3f} to {gain + margin:+.3f}."
    )
    return Outcome(first, best, study.trials, is_real, verdict)
