"""The Great Expectations suite that decides whether a run goes on, and its Data Docs."""

import re
from pathlib import Path

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations import ExpectColumnSumToBeBetween, ExpectColumnValuesToBeInSet
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.metadata_types import FailureSeverity

from modsift.data.settings import ValidateSettings
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.data.table import Table

RARE_SHARE = 0.05
_WARNINGS = {
    "no_text": "Every row has a text. Those without are set aside.",
    "unknown_label": "Every label is one that params.yaml lists. Rows with others are set aside.",
    "duplicate": "No text repeats an earlier one.",
    "conflict": "Copies of a text agree on its label.",
    "leak": "No held-out text also occurs in training.",
}


def _checks(
    table: Table, found: pd.DataFrame, settings: ValidateSettings
) -> tuple[pd.DataFrame, list[Expectation]]:
    """Return the frame to check, and the checks. Data Docs quote its values, so it holds no comment."""
    rows = table.frame
    frame = found[["set_aside", *_WARNINGS]].assign(line=table.places(rows["line"].notna()))
    checks: list[Expectation] = [
        ExpectColumnValuesToBeInSet(
            column="set_aside",
            value_set=[False],
            mostly=1 - settings.max_set_aside,
            meta={"stops": "set_aside"},
        )
    ]
    checks += [
        ExpectColumnValuesToBeInSet(
            column=name, value_set=[False], severity=FailureSeverity.WARNING, description=description
        )
        for name, description in _WARNINGS.items()
    ]
    columns = {}
    for split in (TRAIN, VALIDATION, TEST):
        columns[split] = (found["kept"] & found["labelled"] & (rows["split"] == split)).astype(int)
        checks.append(ExpectColumnSumToBeBetween(column=split, min_value=1, meta={"stops": f"split:{split}"}))
    training = table.where(columns[TRAIN] == 1)
    size, judged = len(training.frame), training.known().sum(axis=0).tolist()
    for number, (label, present) in enumerate(zip(table.space.labels, training.targets().T, strict=True)):
        name = f"train label {number} " + re.sub(r"[^\w -]", "_", label)
        columns[name] = rows.index.isin(training.frame.index[present]).astype(int)
        if not table.space.exclusive and present.any():
            checks.append(
                ExpectColumnSumToBeBetween(
                    column=name, max_value=judged[number] - 1, meta={"stops": f"label:{label}"}
                )
            )
        checks += [
            ExpectColumnSumToBeBetween(column=name, min_value=1, meta={"stops": f"label:{label}"}),
            ExpectColumnSumToBeBetween(
                column=name,
                min_value=RARE_SHARE * size,
                severity=FailureSeverity.WARNING,
                description=f"At least {RARE_SHARE:.0%} of the training rows have this label.",
            ),
        ]
    return pd.concat([frame, pd.DataFrame(columns, index=frame.index)], axis=1), checks


def run_suite(
    name: str, table: Table, found: pd.DataFrame, settings: ValidateSettings, docs: Path
) -> list[str]:
    """Write Data Docs to `docs`, and return what stops the run: 'set_aside', 'split:NAME' or 'label:NAME'."""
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
    frame, checks = _checks(table, found, settings)
    batch = (
        context.data_sources.add_pandas(name)
        .add_dataframe_asset(name)
        .add_batch_definition_whole_dataframe("rows")
    )
    suite = context.suites.add(gx.ExpectationSuite(name=name, expectations=checks))
    definition = context.validation_definitions.add(
        gx.ValidationDefinition(name=name, data=batch, suite=suite)
    )
    result = definition.run(
        batch_parameters={"dataframe": frame},
        result_format={"result_format": "SUMMARY", "unexpected_index_column_names": ["line"]},
    )
    context.build_data_docs()
    failed = [each.expectation_config for each in result.results if not each.success]
    return sorted(check.meta["stops"] for check in failed if check and check.meta and "stops" in check.meta)
