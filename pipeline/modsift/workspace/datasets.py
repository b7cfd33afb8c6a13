"""Adding and removing datasets and their models."""

from contextlib import ExitStack
from typing import NamedTuple

from ruamel.yaml.comments import CommentedMap

from modsift.api.options import DatasetOptions
from modsift.bundle.settings import DecisionSettings
from modsift.core.arrays import Mask
from modsift.core.errors import ModsiftError
from modsift.core.settings import Share
from modsift.core.urls import PASSWORD, split_password
from modsift.data.assemble import assemble
from modsift.data.catalog import corpora
from modsift.data.catalog.corpora import CORPORA
from modsift.data.decided import MIN_EXAMPLES, Decided, with_rules
from modsift.data.description import (
    describe_corpus,
    describe_export,
    describe_features,
    describe_mix,
    describe_rows,
)
from modsift.data.erasure.marks import PORTABLE
from modsift.data.label_inference import infer_settings
from modsift.data.labels import LabelReader
from modsift.data.leaks import describe_ignored, shortcuts_among, with_authors
from modsift.data.mixing import check_borrowable, joint_space, label_space
from modsift.data.records import rows_of
from modsift.data.settings import IngestSettings, ValidateSettings, Values
from modsift.data.source import open_labelled
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.data.store import RowStore
from modsift.data.times import read_times
from modsift.models.families import DEFAULT_FAMILIES, PAPERS, Models, default_models
from modsift.models.learning import Planned, with_sources
from modsift.workspace.document import entry
from modsift.workspace.editing import check_new, editing, remove_checks
from modsift.workspace.params import load_params
from modsift.workspace.policies import write_task
from modsift.workspace.sources import Watched, watched
from modsift.workspace.trainable import obstacles


class AddOptions(DatasetOptions):
    """The flags of `modsift dataset add`."""

    models: Values = []
    mix: dict[str, str | None] = {}
    policy: str | None = None
    family: str | None = None
    from_queue: str | None = None
    community: str | None = None
    max_set_aside: Share = ValidateSettings().max_set_aside


class _Own(NamedTuple):
    """A dataset's own rows, as a run would ingest them, and what was understood of their source."""

    ingest: IngestSettings
    decisions: DecisionSettings
    lines: list[str]
    rows: RowStore
    space: LabelSpace


def _families(named: list[str]) -> list[str]:
    """Return the named families, after those that they must learn from."""

    def planned(family: str) -> Planned:
        return Planned(family, {}, family)

    given = ",".join(named).lower().replace(" ", "").split(",") if named else []
    families = [each for name in given for each in (DEFAULT_FAMILIES if name == PAPERS else [name])]
    models = with_sources({family: planned(family) for family in families}, planned)
    added = [family for family in models if family not in families]
    if models and all(each.learns_from_others for each in models.values()):
        added = ["linear", "lstm", *added]
    return added + families


def _models(families: list[str], suited: Models) -> Models:
    """Return the named families, or else those that suit the data, with the settings that suit it."""
    if not families:
        return suited
    # A model that is named is of that family, whichever the corpus has under its name.
    models = {name: {} if "family" in suited.get(name, {}) else suited.get(name, {}) for name in families}
    if set(models) - {"ensemble", "fast", "static"} == {"frozen"} and len(models) > 1:
        models["frozen"] = models["frozen"] | {"cross_validate": False}  # or it could teach no other
    return models


def _lenders(options: AddOptions) -> list[str]:
    """Return the workspace's own datasets among the names after --with. The catalog's names come first."""
    own = [name for name in options.mix if name not in CORPORA and name in load_params().datasets]
    for name in own:
        if options.mix[name]:
            raise ModsiftError(f"--with {name} takes no label, since a dataset's rows get this one's labels.")
    return own


def _check_lenders(lenders: list[str], ingest: IngestSettings) -> None:
    for name, each in ((name, load_params().datasets[name]) for name in lenders):
        theirs = label_space(each.ingest)
        check_borrowable(name, theirs, each.decisions.harmless_column(theirs), label_space(ingest))


def _check_trainable(own: _Own, settings: ValidateSettings, language: str, lenders: list[str]) -> None:
    spaces = [label_space(load_params().datasets[name].ingest) for name in lenders]
    if reasons := obstacles(own.rows, own.space, own.ingest, settings, language, spaces):
        refusal = "\n- ".join(["A run could not train on these rows, so nothing was added.", *reasons])
        raise ModsiftError("\n".join([*own.lines, refusal]))


def _queue(name: str, options: AddOptions) -> tuple[dict[str, str | None], list[Decided], list[str]]:
    """Return the ingest settings that name the queue, its decisions so far, and any advice."""
    url = options.from_queue
    if not url:
        return {}, [], []
    from modsift.workspace import queues  # it needs the queue extra

    decided = queues.read_decisions(url, name, options.community)
    advice = [f"The password is not stored. Set {PASSWORD} wherever the pipeline runs."]
    settings = {"queue": queues.stored_url(url), "community": options.community}
    return settings, decided, advice if split_password(url)[1] else []


def _erased_before(name: str, source: str | None = None) -> dict[str, list[str]]:
    """Return the setting that keeps out of a new dataset what was erased from others, even removed ones."""
    params = load_params()
    marks = set(params.erased.get(name, []))
    for erased in params.erased.values():
        marks.update(mark for mark in erased if mark.startswith(PORTABLE))
    for each in params.datasets.values():
        is_same = source and each.ingest.source == source
        marks.update(mark for mark in each.ingest.erased if is_same or mark.startswith(PORTABLE))
    return {"erased": sorted(marks)}


def _from_queue(name: str, options: AddOptions) -> _Own:
    from modsift.workspace import queues

    assert options.from_queue
    if options.describes_a_file:
        raise ModsiftError("A queue takes no column or label options; those need a FILE.")
    queue, decided, advice = _queue(name, options)
    labels, harmless = queues.label_settings(options.from_queue, name, options.community, decided)
    others = options.model_dump(include={"mix", "licence", "credit"}) | {"queue_first": True}
    ingest = IngestSettings.parse(queue | labels | others | _erased_before(name), "The options")
    decisions = DecisionSettings.parse({"harmless": harmless} | options.aims(), "The aims")
    space = label_space(ingest) if ingest.mix else with_rules(label_space(ingest), decided, False)
    rows, notes, warnings = assemble([], space, ingest, (), decided, decisions.harmless_column(space))
    lines = [f"The labels are {', '.join(space.labels)}."]
    rare = sorted({name for each in decided for name in each.names}.difference(space.labels))
    if rare:
        lines.append(
            f"Until {MIN_EXAMPLES} decisions name it, each of these is {FLAGGED}: {', '.join(rare)}."
        )
    return _Own(ingest, decisions, [*lines, *notes, *warnings, *advice], rows, space)


def queue_dataset(name: str, url: str, language: str) -> CommentedMap:
    """Return the entry of a dataset whose queue may have no decisions yet."""
    ingest = {"queue": url, "queue_first": True} | _erased_before(name)
    values = {"language": language, "ingest": ingest, "models": {"frozen": {}}, "decisions": {"harmless": OK}}
    return entry("datasets", name, values)


def _queue_models(name: str) -> Models:
    """Only a model that cross-validates can be judged on so few decisions. It starts from the live one."""
    from modsift.workspace import queues

    prior = queues.live_prior(name)
    return {"frozen": {"prior": prior} if prior else {}}


def attach_export(name: str, sources: list[str], options: AddOptions) -> list[str]:
    """Make an export a further source of a dataset that has only a queue."""
    dataset = load_params().datasets[name]
    unused = {"models", "mix", "policy", "family", "from_queue", "community"}
    if named := options.model_dump(include=unused, exclude_defaults=True):
        raise ModsiftError(
            f"The dataset {name} exists already, and an export cannot change its {min(named)}."
        )
    kept = dataset.ingest.model_dump(include={"queue_first", "reviews", "shares", "mix"})
    beside = options.model_copy(
        update={"from_queue": dataset.ingest.queue, "community": dataset.ingest.community}
    )
    validation = ValidateSettings(max_set_aside=options.max_set_aside)
    with ExitStack() as copies, editing() as document:
        own = _from_files(name, copies.enter_context(watched(document, name, sources, options.query)), beside)
        erased = sorted({*own.ingest.erased, *dataset.ingest.erased})
        ingest = own.ingest.model_dump() | kept | {"erased": erased}
        _check_trainable(own, validation, options.language or dataset.language, [])
        harmless = OK if own.space.labels == [OK, FLAGGED] else own.decisions.harmless
        decisions = dataset.decisions.model_dump() | options.aims() | {"harmless": harmless}
        values = {"ingest": ingest, "decisions": decisions, "validation": validation}
        new = entry(
            "datasets", name, dict(dataset) | values | {"language": options.language or dataset.language}
        )
        stored = document["datasets"][name]
        for key in (*values, "language"):
            stored.pop(key, None)
            if key in new:
                stored[key] = new[key]
    return [*own.lines, f"{name} now learns from the export too."]


def attach_queue(name: str, options: AddOptions) -> list[str]:
    """Make a queue a further source of a dataset that exists."""
    if options.model_dump(exclude={"from_queue", "community"}, exclude_defaults=True):
        raise ModsiftError(
            f"The dataset {name} exists already, so it takes only --from-queue and --community."
        )
    queue, decided, advice = _queue(name, options)
    with editing() as document:
        ingest = document["datasets"][name]["ingest"]
        ingest.pop("community", None)
        ingest.update({key: value for key, value in queue.items() if value})
    return [*advice, f"{name} now learns from the queue too, which has {len(decided):,} decisions."]


def _from_files(name: str, source: Watched, options: AddOptions) -> _Own:
    sheets, described = open_labelled(source.files, options, grouped=True)
    queue, decided, advice = _queue(name, options)
    inferred = infer_settings(sheets, described, source.path)
    ingest = IngestSettings.parse(
        dict(inferred) | queue | _erased_before(name, inferred.source), "The options"
    )
    decisions, space = options.decisions(ingest), LabelReader(ingest).space
    harmless = decisions.harmless_column(space)
    given = rows_of(sheets, with_authors(sheets, ingest))
    rows, notes, doubts = assemble(given, space, ingest, (), decided, harmless)
    if described.id and described.time:
        try:
            read_times(rows, ingest.date_order)
        except ModsiftError as error:
            notes.append(f"This will stop the run once two rows share an id: {error}")
    lines = describe_export(sheets, ingest) + describe_rows(rows, space, ingest, decisions.harmless)
    lines += [*describe_features(sheets, ingest), *notes, *doubts]
    labelled = rows.given("labels") & rows.written()

    def read(some: Mask) -> tuple[list[str], list[list[str]]]:
        taken = rows.take(some.nonzero()[0], ["text", "labels"])
        return [row.text for row in taken], [row.labels or [] for row in taken]

    lines += [f"Warning: {each}" for each in shortcuts_among(labelled, read)]
    if ignored := describe_ignored(sheets, ingest):
        lines.append(f"Warning: {ignored}")
    return _Own(ingest, decisions, lines + source.notes + advice, rows, space)


def _from_catalog(
    name: str | None, options: AddOptions
) -> tuple[IngestSettings, DecisionSettings, list[str]]:
    if options.describes_a_file:
        raise ModsiftError("A catalog corpus takes no column or label options; those need a FILE.")
    ingest = IngestSettings.parse(
        {"catalog": name} | options.model_dump(include={"mix", "licence", "credit"}), "The options"
    )
    names = list(filter(None, [name, *options.mix]))
    if len(names) == 1 and CORPORA[names[0]].one_class:
        raise ModsiftError(
            f"{names[0]} has one class, so no model can learn from it alone. "
            f"Add another corpus, or your own comments, with: --with {names[0]}"
        )
    aims = options.aims()
    if name and not options.mix:
        aims = {"harmless": CORPORA[name].harmless, "prevalence": CORPORA[name].prevalence} | aims
    decisions = DecisionSettings.parse(aims, "The aims")
    decisions.harmless_column(CORPORA[name].space if name and not options.mix else joint_space(ingest))
    return ingest, decisions, describe_corpus(CORPORA[name]) if name else []


def add_dataset(name: str, sources: list[str], options: AddOptions) -> list[str]:
    """Add a dataset to params.yaml, and return what was understood of its source."""
    if options.community and not options.from_queue:
        raise ModsiftError("--community chooses among a queue's items, so it needs --from-queue.")
    if options.from_queue and not sources and name in load_params().datasets:
        return attach_queue(name, options)
    known = load_params().datasets.get(name)
    if sources and known and known.ingest.queue and not (known.ingest.source or known.ingest.catalog):
        return attach_export(name, sources, options)
    lenders, is_own = _lenders(options), bool(sources or options.from_queue)
    options = options.model_copy(update={"mix": {k: v for k, v in options.mix.items() if k not in lenders}})
    corpus = None if is_own or (options.mix and name not in CORPORA) else corpora.training_corpus(name)
    codes = (
        [options.language or (corpus.language if corpus else "en")]
        if options.language or is_own or corpus
        else []
    )
    codes += [
        corpora.training_corpus(each).language for each in options.mix if is_own or not options.language
    ]
    language, families = ",".join(dict.fromkeys(",".join(codes).split(","))), _families(options.models)
    validation = ValidateSettings(max_set_aside=options.max_set_aside)
    with ExitStack() as copies, editing() as document:
        check_new(document["datasets"], name, "dataset")
        if options.policy:
            write_task(document, name, name, options.policy, options.family or name, FLAGGED)
        elif options.family:
            raise ModsiftError("--family is the kind of a --policy. For the model families, use --models.")
        if is_own:
            if sources:
                source = copies.enter_context(watched(document, name, sources, options.query))
                own = _from_files(name, source, options)
            else:
                own = _from_queue(name, options)
            _check_trainable(own, validation, language, lenders)
            ingest, decisions, lines = own.ingest, own.decisions, own.lines
            labels = int((own.rows.given("labels") & own.rows.written()).sum())
            suited = default_models(labels) if sources or families else _queue_models(name)
        else:
            ingest, decisions, lines = _from_catalog(name if corpus else None, options)
            ingest = ingest.model_copy(update={"erased": load_params().erased.get(name, [])})
            suited = (corpus and corpus.models) or {family: {} for family in DEFAULT_FAMILIES}
        _check_lenders(lenders, ingest)
        models, values = (
            _models(families, suited),
            {"language": language, "ingest": ingest, "borrow": lenders},
        )
        values |= {
            "preprocess": corpus.preprocess if corpus else {},
            "validation": validation,
            "models": models,
            "decisions": decisions,
        }
        document["datasets"][name] = entry("datasets", name, values)
        document["erased"].pop(name, None)
        lines += describe_mix(ingest)
        lines += [f"The labelled rows of {each} will train too, if they help." for each in lenders]
    return [*lines, f"Added {name}, with {', '.join(models)}."]


def remove_dataset(name: str) -> None:
    params = load_params()
    params.dataset(name)
    with editing() as document:
        del document["datasets"][name]
        if erased := params.datasets[name].ingest.erased:
            document["erased"][name] = sorted({*erased, *params.erased.get(name, [])})
        document["sources"].pop(name, None)
        for key in (key for key, task in params.tasks.items() if task.dataset == name):
            del document["tasks"][key]
        remove_checks(document, lambda _, bundle: bundle.startswith(f"models/{name}/"))
