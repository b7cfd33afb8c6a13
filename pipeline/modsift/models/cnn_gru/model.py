from modsift.core.onnx import OnnxNetwork
from modsift.models.cnn_gru.settings import Settings
from modsift.models.nn.word_model import WordModel
from modsift.models.protocol import Fitted, TrainingData


class Classifier(WordModel):
    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.cnn_gru.export import to_onnx
        from modsift.models.cnn_gru.network import Network
        from modsift.models.nn.word_training import train

        state, vocabulary, summary = train(Network, settings, data)
        network = OnnxNetwork(to_onnx(state, settings))
        return Fitted.supervised(cls(settings, data.space, vocabulary, network), data, **summary)
