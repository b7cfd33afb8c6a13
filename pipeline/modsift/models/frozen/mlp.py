"""The names under which models/families.py finds frozen-mlp."""

from modsift.models.frozen import model

Classifier, Settings = model.Classifier, model.MlpSettings
