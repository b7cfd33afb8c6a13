from modsift.models.cnn_gru.settings import Settings
from modsift.models.nn.word_model import WordModel
from modsift.models.protocol import Fitted, TrainingData


class Classifier(WordModel):
    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.cnn_gru.network import Network  # scoring does not load torch

        return cls.fit_network(Network, settings, data)
