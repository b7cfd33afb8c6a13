"""The Great Expectations suite that decides whether a run goes on, and its Data Docs."""

import re
from pathlib import Path

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations import (
    ExpectColumnDistinctValuesToContainSet,
    ExpectColumnSumToBeBetween,
    ExpectColumnValuesToBeInSet,
    ExpectColumnValuesToBeUnique,
    ExpectColumnValuesToMatchRegex,
    ExpectTableRowCountToBeBetween,
)
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.metadata_types import FailureSeverity

from modsift.core.arrays import thinned
from modsift.data.settings import ValidateSettings
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.data.validation.facts import NEEDED, Facts, fewest_usable, stops

RARE_SHARE = 0.05
MAX_ROWS = 200_000
"""Great Expectations makes Python objects of every cell, so Data Docs describe at most this many rows."""
UNKNOWN = "(unknown)"
"""Stands for a label that params.yaml does not list. In a broken file, that cell may be a comment."""

Batch = tuple[pd.DataFrame, list[Expectation]]
_WARNING = FailureSeverity.WARNING


def _source(table: Table) -> Batch:
    """Return the source's comments. Data Docs quote the values that fail, and only a blank text can."""
    table = table.where(~table.frame["placeholder"])
    rows = table.frame
    labels = (
        rows["labels"]
        .map("|".join, na_action="ignore")
        .astype(object)
        .mask(rows["unknown_label"].notna(), UNKNOWN)
    )
    frame = rows[["text"]].assign(label=labels, line=table.places(rows["line"].notna()))
    known = ExpectColumnValuesToBeInSet(
        column="label",
        value_set=table.space.labels
        if table.space.exclusive
        else sorted(set(labels.dropna()) - {UNKNOWN}) or [""],
        severity=_WARNING,
        description="Every label is one that params.yaml lists. Rows with others are set aside.",
    )
    written = ExpectColumnValuesToMatchRegex(
        column="text",
        regex=r"\S",
        severity=_WARNING,
        description="Every row has a text. Those without are set aside.",
    )
    return frame, [written, known]


def _usable(table: Table, found: pd.DataFrame, settings: ValidateSettings) -> Batch:
    """Return the rows that are not set aside: their keys, their splits, and each label's training targets."""
    fewest = fewest_usable(int((~found["placeholder"]).sum()), settings)
    table, found = table.where(found["usable"]), found[found["usable"]]
    rows, labelled = table.frame, found["labelled"]
    sides = pd.DataFrame({"key": rows["key"], "training": rows["split"] == TRAIN})[labelled]
    verdicts = rows.loc[labelled & rows["missing"].isna(), ["key", "labels"]]
    columns = {
        "line": pd.Series(table.places(rows["line"].notna()), rows.index, dtype=object),
        "key": rows["key"],
        "key of each label": verdicts.assign(labels=verdicts["labels"].map(frozenset)).drop_duplicates()[
            "key"
        ],
        "key of each side": sides.drop_duplicates()["key"],
        "split": rows["split"].where(labelled & found["kept"]),
    }
    checks: list[Expectation] = [
        ExpectTableRowCountToBeBetween(min_value=fewest, meta={"stops": "set_aside"}),
        *(
            ExpectColumnDistinctValuesToContainSet(
                column="split", value_set=[split], meta={"stops": f"split:{split}"}
            )
            for split in NEEDED
        ),
        *(
            ExpectColumnValuesToBeUnique(column=column, severity=_WARNING, description=description)
            for column, description in (
                ("key", "No text repeats another."),
                ("key of each label", "Copies of a text agree on its label."),
                ("key of each side", "No held-out text also occurs in training."),
            )
        ),
    ]
    training = table.labelled(TRAIN)
    targets = np.where(training.known(), training.targets(), np.nan)
    for number, label in enumerate(table.space.labels):
        name = f"train label {number} " + re.sub(r"[^\w -]", "_", label)
        columns[name] = pd.Series(targets[:, number], training.frame.index)
        values = [1] if table.space.exclusive else [0, 1]
        checks.append(
            ExpectColumnDistinctValuesToContainSet(
                column=name, value_set=values, meta={"stops": f"label:{label}"}
            )
        )
        checks.append(
            ExpectColumnSumToBeBetween(
                column=name,
                min_value=RARE_SHARE * len(targets),
                severity=_WARNING,
                description=f"At least {RARE_SHARE:.0%} of the training rows have this label.",
            )
        )
    return pd.DataFrame(columns, index=rows.index), checks


def run_suite(
    name: str, table: Table, found: pd.DataFrame, settings: ValidateSettings, docs: Path
) -> list[str]:
    """Write Data Docs to `docs`, and return what stops the run: 'set_aside', 'split:NAME' or 'label:NAME'."""
    if len(found) > MAX_ROWS:
        some = thinned(np.ones(len(found), dtype=bool), MAX_ROWS)
        run_suite(f"{name}-sample", table.where(some), found[some], settings, docs)
        return sorted(stops(Facts.of_table(table), settings))
    site = {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(docs.resolve())},
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }
    context = gx.get_context(
        mode="ephemeral",
        project_config=DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            data_docs_sites={"docs": site},
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        ),
    )
    source, failed = context.data_sources.add_pandas(name), []
    for part, (frame, checks) in {
        "source": _source(table),
        "usable": _usable(table, found, settings),
    }.items():
        title = f"{name}-{part}"
        batch = source.add_dataframe_asset(title).add_batch_definition_whole_dataframe("rows")
        suite = context.suites.add(gx.ExpectationSuite(name=title, expectations=checks))
        definition = context.validation_definitions.add(
            gx.ValidationDefinition(name=title, data=batch, suite=suite)
        )
        result = definition.run(
            batch_parameters={"dataframe": frame},
            result_format={"result_format": "SUMMARY", "unexpected_index_column_names": ["line"]},
        )
        failed += [each.expectation_config for each in result.results if not each.success]
    context.build_data_docs()
    return sorted(check.meta["stops"] for check in failed if check and check.meta and "stops" in check.meta)
