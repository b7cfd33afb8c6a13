from modsift.models.base.onnx_network import OnnxNetwork
from modsift.models.base.protocol import Fitted, TrainingData
from modsift.models.base.word_model import WordModel
from modsift.models.cnn_gru.settings import Settings


class Classifier(WordModel):
    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.base.word_training import train  # scoring does not load torch
        from modsift.models.cnn_gru.export import to_onnx
        from modsift.models.cnn_gru.network import Network

        state, vocabulary, summary = train(Network, settings, data)
        network = OnnxNetwork(to_onnx(state, settings))
        return Fitted.supervised(cls(settings, data.space, vocabulary, network), data, **summary)
