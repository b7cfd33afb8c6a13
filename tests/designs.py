"""Tiny real networks of several designs, with random weights."""

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, GPT2Tokenizer

from helpers import small_encoder, toy

_SIZES = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 128}
DESIGNS = {
    "bert": _SIZES,
    "roberta": _SIZES,
    "distilbert": {"dim": 16, "hidden_dim": 16, "max_position_embeddings": 128},
    "modernbert": _SIZES | {"local_attention": 16},
    "gpt2": {"n_embd": 16, "n_positions": 128, "pad_token_id": None},
    "xlnet": {"d_model": 16, "d_inner": 16, "d_head": 8},
    "longformer": _SIZES | {"attention_window": 8, "num_hidden_layers": 1},
}


def _tokeniser(design):
    if design == "gpt2":
        return GPT2Tokenizer().train_new_from_iterator(toy("multilabel", 200, 0)[0], 400, show_progress=False)
    return AutoTokenizer.from_pretrained(small_encoder())


def classifier(folder, labels, problem="single_label_classification", design="bert", bias=None, **settings):
    """Write a sequence classifier. With a `bias`, a BERT's outputs are near that for every text."""
    tokeniser = _tokeniser(design)
    config = {
        "vocab_size": len(tokeniser),
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "pad_token_id": 0,
        "initializer_range": 0.3,
        "id2label": dict(enumerate(labels)),
        "problem_type": problem,
    }
    torch.manual_seed(0)
    network = AutoModelForSequenceClassification.from_config(
        AutoConfig.for_model(design, **config | DESIGNS[design] | settings)
    )
    if bias:
        network.classifier.weight.data *= 0.1
        network.classifier.bias.data = torch.tensor(bias, dtype=torch.float32)
    network.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return folder
