"""A learner that has adapted to one policy, and its export to ONNX."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.onnx import register_custom_op_symbolic  # type: ignore[attr-defined]

from modsift.core.onnx import OnnxNetwork
from modsift.encoders.embeddings import PROBES, BaseEncoder, Embeddings, check_export
from modsift.models.policy.learner import Learner, State, centred, output_half, pooled
from modsift.models.policy.model import IDF, Head, OnnxHead, flattened
from modsift.models.policy.settings import Rule
from modsift.models.policy.start import restored
from modsift.models.policy.surface import Dense
from modsift.models.storage import Arrays, arrays_under

# ONNX has this operator, and the tracer does not know it.
register_custom_op_symbolic("aten::asinh", lambda graph, values: graph.op("Asinh", values), 9)


@dataclass(frozen=True)
class TorchHead(Head):
    learner: Learner
    policy: Tensor
    state: State

    @property
    def rules(self) -> Sequence[Tensor]:
        """The sentences of each rule. A policy that is no list has one rule."""
        return self.policy.split([len(each.sentences) for each in self.rule.listed] or [len(self.policy)])

    def forward(self, posts: Tensor, surface: Tensor) -> Tensor:
        posts = centred(posts, self.learner.background)
        likeness = pooled(output_half(posts)) @ pooled(output_half(self.policy)).T
        return torch.cat([self.learner.score_rules(self.state, self.rules, posts, surface), likeness], dim=1)

    @torch.no_grad()
    def outputs(self, posts: Embeddings, surface: Dense) -> Dense:
        return self.forward(torch.from_numpy(posts), torch.from_numpy(surface)).numpy()

    def as_onnx(self, encoder: BaseEncoder) -> OnnxHead:
        words, posts, surface = encoder.level == "word", encoder(PROBES), self.surface(PROBES)
        example, learner = torch.from_numpy(flattened(posts[0], surface[0], words)), deepcopy(self.learner)
        head = replace(self, learner=learner, state=learner.absorb(self.state))
        traced = _OnePost(head, len(example) - surface.shape[1])
        network = OnnxNetwork.traced(traced, {"post": (example, ())}, output="outputs")
        exported = OnnxHead(self.rule, self.idf, network, words)
        check_export(exported.outputs(posts, surface), self.outputs(posts, surface), "scores")
        return exported

    def store(self, folder: Path, position: int) -> Arrays:
        parts = {"learner": self.learner.state_dict(), "state": self.state, "policy": {"units": self.policy}}
        return {
            f"{part}/{name}": value.detach().numpy() for part in parts for name, value in parts[part].items()
        } | super().store(folder, position)

    @classmethod
    def from_arrays(cls, rule: Rule, arrays: Arrays) -> Self:
        state = {name: torch.from_numpy(value) for name, value in arrays_under("state", arrays).items()}
        learner = restored(rule.learner, arrays_under("learner", arrays))
        return cls(rule, arrays.get(IDF), learner, torch.from_numpy(arrays["policy/units"]), state)


class _OnePost(nn.Module):
    def __init__(self, head: TorchHead, size: int) -> None:
        """The input has `size` values of the post's vectors, and then those of its spelling and form."""
        super().__init__()
        # The tracer takes only the weights of submodules.
        self.head, self.learner, self.size = head, head.learner, size

    def forward(self, post: Tensor) -> Tensor:
        vectors = post[: self.size].reshape(1, -1, self.learner.background.shape[1])
        return self.head.forward(vectors, post[None, self.size :])
