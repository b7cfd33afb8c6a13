from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors
from modsift.graph.textgraph import TextGraph
from modsift.models.base.protocol import Labelled, TrainingData
from modsift.models.bundle import Model
from modsift.models.registry import run_settings
from modsift.text.tokeniser import Tokeniser


def training_data(params: Params, name: str) -> TrainingData:
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(layout.data("tokens"))
    train, validation = (
        Labelled(rows.docs(), rows.targets()) for rows in map(table.labelled, (TRAIN, VALIDATION))
    )
    return TrainingData(
        space=table.space,
        tokeniser=Tokeniser(dataset.preprocess, dataset.language),
        train=train,
        validation=validation,
        unlabelled=table.unlabelled().docs(),
        vectors=lambda: Vectors.load(layout.data("vectors")),
        graph=lambda: TextGraph.load(layout.data("graph")),
        accelerator=params.compute.accelerator,
    )


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    model = Model.fit(spec.family, run_settings(key, spec), training_data(params, spec.dataset))
    folder = Layout(spec.dataset).models / spec.model
    model.save(folder)
    print(f"{folder}: trained with {model.manifest.training['labels_read']:,} labels")
