"""The default LSTM from one CPU process and from two under DDP, on the validation splits."""

from statistics import mean

from modsift.workspace.editing import editing
from workspace import CORPORA, bundle_macro_f1, configure_model, run, workspace

SEEDS = 3


def macro_f1(corpus: str, devices: int, seed: int) -> float:
    with editing() as document:
        document["compute"] = {"accelerator": "cpu", "devices": devices}
    configure_model(corpus, "lstm", seed=seed)
    # Not through DVC, for which the devices make no stage stale.
    for stage in ("train", "calibrate"):
        run(f"modsift stage {stage} {corpus}-lstm")
    return bundle_macro_f1(corpus, "lstm")


def main() -> None:
    with workspace():
        run("dvc repro embed")
        print("| Corpus | One process | Two |\n|---|---|---|")
        for corpus in CORPORA:
            scores = [[macro_f1(corpus, devices, seed) for seed in range(SEEDS)] for devices in (1, 2)]
            cells = [f"{mean(each):.3f} ({min(each):.3f}–{max(each):.3f})" for each in scores]
            print(f"| {corpus} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
