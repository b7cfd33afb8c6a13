"""The learners, which adapt to a policy from a few examples: a ridge regression, and MAML.

Posts and a policy's sentences are embeddings, as the sentence encoder gives them. A label is 1 for a post
that breaks the policy, or else 0.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from modsift.models.policy.features import scales
from modsift.models.policy.settings import LearnerSettings
from modsift.models.protocol import Arrays

BACKGROUND = "everyday"
"""The key of the background comments' vectors in stored starts and bundles."""
State = dict[str, Tensor]
"""What a learner took from the examples. It holds no text."""
_SHARPNESS = 10
_PROBE_PENALTY, _OK_SHARE = 4, 0.9
_GUESS = 8
"""How sharply the priors guess which rule an example breaks."""
_SCALES = {"likeness": 0.25, "gate": 10, "votes": 0.4, "probes": 0.2, "noise": 1, "prior": 0.4, "output": 2}
_MAX_POLICY_VECTORS, _HEADS = 512, 4
_USUAL_RATES = {"concatenation": 12, "attention": 0.2, "sbert": 3}


class Examples(NamedTuple):
    """The posts from which a policy learns."""

    posts: Tensor
    labels: Tensor
    surface: Tensor
    """Posts by the features of spelling and form, or by none."""
    broken: Tensor
    """Posts by rules: 1 where the post is said to break the rule. A row of zeros says nothing."""

    @classmethod
    def plain(cls, posts: Tensor, labels: Tensor, rules: int = 1) -> Self:
        return cls(posts, labels, posts.new_zeros(len(posts), 0), posts.new_zeros(len(posts), rules))

    def where(self, rows: Tensor) -> Self:
        return type(self)(*(each[rows] for each in self))


class WholeTask(NamedTuple):
    """All of one training task."""

    policy: Tensor
    posts: Tensor
    labels: Tensor


def background_comments() -> list[str]:
    """Return model-written comments that break no usual policy, in English and Portuguese."""
    return Path(__file__).with_name("background.txt").read_text(encoding="utf-8").splitlines()


def pooled(embeddings: Tensor) -> Tensor:
    """Return one vector of length 1 for each text."""
    return functional.normalize(embeddings.sum(dim=-2), dim=-1)


def output_half(embeddings: Tensor) -> Tensor:
    """Return the encoder's own output, without its middle layers."""
    return embeddings.chunk(2, dim=-1)[0]


def present(embeddings: Tensor) -> Tensor:
    """Return which vectors are no padding."""
    return (embeddings != 0).any(dim=-1)  # exported to ONNX, `any` would round floats to integers


def centred(embeddings: Tensor, background: Tensor) -> Tensor:
    """Take away what all comments have in common, and give a vector's two halves the same weight again."""
    halves = functional.normalize((embeddings - background.mean(dim=0)).unflatten(-1, (2, -1)), dim=-1)
    return halves.flatten(-2) * (present(embeddings[..., :8])[..., None] / 2**0.5)


def joined(parts: Sequence[Tensor]) -> Tensor:
    size = max(part.shape[1] for part in parts)
    return torch.cat([functional.pad(part, (0, 0, 0, size - part.shape[1])) for part in parts])


def balance(labels: Tensor) -> Tensor:
    """Return weights with a mean of 1, under which both classes weigh the same."""
    share = labels.mean()
    weights = 1 / torch.where(labels > 0, share, 1 - share)
    return weights / weights.mean()


def likeness(sentences: Tensor, vectors: Tensor, usual: Tensor) -> Tensor:
    """Return how much more like the sentences each vector is than `usual` ones are, as a softened z-score."""
    # A long policy is like every post somewhere, so likeness is measured against background comments.
    sharpness = _SHARPNESS * max(math.log2(len(sentences)), 1)  # or the many others would drown the best
    own, others = ((sharpness * each @ sentences.T).logsumexp(dim=1) for each in (vectors, usual))
    return 2 * torch.asinh((own - others.mean()) / others.std() / 2)


class Learner(nn.Module):
    """A way of adapting to a policy. `adapt` and `forward` take embeddings that `centred` has passed."""

    def __init__(self, background: Tensor) -> None:
        """`background` has the mean vector of each background comment."""
        super().__init__()
        self.register_buffer(BACKGROUND, background)
        self.held_out: Tensor | None = None
        """A mask of the training tasks that it must do without, as it will for a new kind of policy."""

    @property
    def background(self) -> Tensor:
        return self.get_buffer(BACKGROUND)

    def fit_tasks(self, tasks: Sequence[WholeTask]) -> None:
        """See all the training tasks whole, before the episodes."""

    def restore(self, state: State) -> None:
        for name, _ in list(self.named_buffers()):  # their sizes depend on the tasks
            setattr(self, name, state[name])
        self.load_state_dict(state)

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        raise NotImplementedError

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        """Return the log-odds that each post breaks the policy."""
        raise NotImplementedError

    def absorb(self, state: State) -> State:
        """Take into the learner what of an adapted state a trace cannot be given, and return the rest."""
        return {name: value.detach() for name, value in state.items()}

    def adapt_rules(self, rules: Sequence[Tensor], examples: Examples) -> State:
        """Adapt to a policy of one or more rules. By default, they are taken as one text."""
        return self.adapt(torch.cat(list(rules)), examples.posts, examples.labels)

    def score_rules(self, state: State, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> Tensor:
        """Return the log-odds of posts by rules. By default, the most alike rule has the policy's."""
        usual = centred(self.background, self.background)
        alike = torch.stack([likeness(pooled(rule), pooled(posts), usual) for rule in rules], dim=1)
        return self(state, torch.cat(list(rules)), posts)[:, None] + (alike - alike.amax(dim=1, keepdim=True))


def solve(
    features: Tensor, labels: Tensor, penalty: Tensor | float, targets: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return the weights of a ridge regression with the classes balanced, and the features' centre.

    The targets are ±1 for the labels, unless columns of others are given.
    """
    weights, targets = balance(labels), 2 * labels - 1 if targets is None else targets
    centre = weights @ features / len(labels)
    rows = features - centre
    return rows.T @ torch.linalg.solve(rows @ rows.T + torch.diag(penalty / weights), targets), centre


class Ridge(Learner):
    """A closed-form head on a prior that is read from the policy.

    The prior adds how like the policy's sentences a post is to the votes of the training tasks' own linear
    probes, each weighted by how like this policy theirs is. Ridge regression on the examples is added to it.
    Only the scales of these parts are meta-learned, through the solver: a few dozen tasks support no more.

    Each rule of a list has its own prior and regression, and the policy's score is the highest of theirs.
    """

    probes: Tensor
    topics: Tensor

    def __init__(self, background: Tensor) -> None:
        super().__init__(background)
        self.logs = nn.ParameterDict({name: torch.tensor(math.log(each)) for name, each in _SCALES.items()})
        self.bias, self.gate_bias = nn.Parameter(torch.tensor(-0.5)), nn.Parameter(torch.tensor(0.0))
        for name in ("probes", "topics"):
            self.register_buffer(name, background[:0].clone())

    def fit_tasks(self, tasks: Sequence[WholeTask]) -> None:
        vectors = [pooled(each.posts) for each in tasks]
        probes = torch.stack(
            [solve(x, each.labels, _PROBE_PENALTY)[0] for x, each in zip(vectors, tasks, strict=True)]
        )
        self.probes = probes / (probes @ torch.cat(vectors).T).std(dim=1, keepdim=True)
        self.topics = torch.stack([pooled(pooled(each.policy)) for each in tasks])

    def _scale(self, name: str) -> Tensor:
        return self.logs[name].exp()

    def _read(self, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> tuple[Tensor, Tensor]:
        """Return each post's prior for each rule, and its features."""
        vectors, usual = pooled(posts), centred(self.background, self.background)
        kept = slice(None) if self.held_out is None else ~self.held_out
        votes = (vectors - usual.mean(dim=0)) @ self.probes[kept].T

        def prior(sentences: Tensor) -> Tensor:
            gates = (
                self._scale("gate") * (self.topics[kept] @ pooled(sentences) - 0.5) + self.gate_bias
            ).exp()
            voted = self._scale("votes") * votes @ gates / (gates.sum() + 1)
            return self._scale("likeness") * likeness(sentences, vectors, usual) + voted + self.bias

        scaled = votes * self._scale("probes") / max(votes.shape[1], 1) ** 0.5
        priors = torch.stack([prior(pooled(rule)) for rule in rules], dim=1)
        return priors, torch.cat([vectors, scaled, surface], dim=1)

    def _chance_shift(self, rules: Sequence[Tensor]) -> Tensor:
        """Return how much higher the best of these rules scores a harmless post than one rule does."""
        usual = centred(self.background, self.background)
        priors = self._read(rules, usual[:, None], usual[:, :0])[0]
        return priors.amax(dim=1).quantile(_OK_SHARE) - priors.quantile(_OK_SHARE, dim=0).mean()

    def adapt_rules(self, rules: Sequence[Tensor], examples: Examples) -> State:
        posts, labels, surface, broken = examples
        priors, features = self._read(rules, posts, surface)
        if not labels.any():
            # Posts that keep the policy give no direction. They only show a prior that flags too much.
            shift = self._chance_shift(rules) if len(rules) > 1 else priors.new_zeros(())
            if len(labels):
                shift = priors.amax(dim=1).quantile(_OK_SHARE, interpolation="higher").add(0.01).clamp(shift)
            weights = features.new_zeros(features.shape[1], len(rules))
            return {"weights": weights, "prior": shift.new_ones(()), "shift": shift}
        # A breach of another rule has the target 0: it still shows what the moderators dislike. A guess is
        # often wrong, so it counts for half.
        guessed = (1 + (_GUESS * priors).softmax(dim=1)) / 2
        broken = torch.where(broken.any(dim=1, keepdim=True), broken, guessed)
        targets = torch.where(labels[:, None] > 0, broken, -1)
        scale = features.new_ones(features.shape[1])
        if surface.shape[1]:
            scale[-surface.shape[1] :] = torch.from_numpy(scales(surface.numpy(), labels.numpy()))
        noise = self._scale("noise")
        weights, _ = solve(features * scale, labels, noise, targets)
        weights, rows = weights * scale[:, None] * (1 + noise) / 2, balance(labels) / len(labels)
        share, shift = self._scale("prior"), rows @ (features @ weights - targets)
        # The highest score is to be 0 between the classes, however many rules there are.
        shift = shift + rows @ (features @ weights + share * priors - shift).amax(dim=1)
        return {"weights": weights, "prior": share, "shift": shift}

    def score_rules(self, state: State, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> Tensor:
        priors, features = self._read(rules, posts, surface)
        sums = features @ state["weights"] + state["prior"] * priors - state["shift"]
        return self._scale("output") * sums

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        return self.adapt_rules([policy], Examples.plain(posts, labels))

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        return self.score_rules(state, [policy], posts, posts.new_zeros(len(posts), 0))[:, 0]


def _perceptron(inputs: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, 1), nn.Flatten(0))


def _both(policy: Tensor, posts: Tensor) -> tuple[Tensor, Tensor]:
    vectors = pooled(posts)
    return vectors, pooled(pooled(policy)).expand_as(vectors)


class Concatenation(nn.Module):
    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.head = _perceptron(2 * dimensions, hidden)

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        return self.head(torch.cat(_both(policy, posts), dim=1))


class Sbert(nn.Module):
    """The pair features of Sentence-BERT, and the pair's cosine."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.head = _perceptron(4 * dimensions, hidden)
        self.log_cosine = nn.Parameter(torch.tensor(2.0))

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        u, v = _both(policy, posts)
        pair = torch.cat([u, v, (u - v).abs(), u * v * u.shape[1] ** 0.5], dim=1)
        return self.head(pair) + self.log_cosine.exp() * (u * v).sum(dim=1)


class Attention(nn.Module):
    """A transformer whose encoder reads the policy, and whose decoder reads the post and attends to it."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.project, self.head = nn.Linear(dimensions, hidden), nn.Linear(hidden, 1)
        self.encoder, self.decoder = (
            layer(hidden, _HEADS, hidden, dropout=0, activation="gelu", batch_first=True, norm_first=True)
            for layer in (nn.TransformerEncoderLayer, nn.TransformerDecoderLayer)
        )

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        rows, words = policy[present(policy)], present(posts)
        rows, scale = rows if len(rows) <= _MAX_POLICY_VECTORS else pooled(policy), posts.shape[2] ** 0.25
        with sdpa_kernel(SDPBackend.MATH):  # the other kernels have no second derivative
            memory = self.encoder(self.project(rows * scale)[None]).expand(len(posts), -1, -1)
            states = self.decoder(self.project(posts * scale), memory, tgt_key_padding_mask=~words)
        return (self.head(states)[..., 0] * words).sum(dim=1) / words.sum(dim=1)


NETWORKS: dict[str, type[nn.Module]] = {
    "concatenation": Concatenation,
    "attention": Attention,
    "sbert": Sbert,
}


class Maml(Learner):
    """Model-agnostic meta-learning (Finn, Abbeel and Levine 2017), on three ways to combine post and policy.

    A few steps θ ← θ − α∇L on the examples adapt the network, and the outer gradient is taken through them.
    First order treats each ∇L as a constant.
    """

    def __init__(self, settings: LearnerSettings, background: Tensor) -> None:
        super().__init__(background)
        self.settings = settings
        self.network = NETWORKS[settings.network](background.shape[1], settings.hidden)
        rate = settings.inner_rate * _USUAL_RATES[settings.network]
        rates = torch.full([len(list(self.network.parameters()))], math.log(rate))
        self.log_rates = nn.Parameter(rates, requires_grad=settings.learn_rates)

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        def loss(state: State) -> Tensor:
            logits = self(state, policy, posts)
            return functional.binary_cross_entropy_with_logits(logits, labels, balance(labels))

        state: State = dict(self.network.named_parameters())
        for _ in range(self.settings.inner_steps if len(labels) else 0):
            with torch.set_grad_enabled(torch.is_grad_enabled() and self.settings.order == 2):
                slopes = grad(loss)(state)
            state = {
                name: value - rate * slopes[name]
                for (name, value), rate in zip(state.items(), self.log_rates.exp(), strict=True)
            }
        return state

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        return functional_call(self.network, state, (policy, posts)) if state else self.network(policy, posts)

    def absorb(self, state: State) -> State:
        self.network.load_state_dict(state)
        return {}


def new_learner(settings: LearnerSettings, background: Tensor, seed: int = 0) -> Learner:
    if settings.network == "ridge":
        return Ridge(background)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Maml(settings, background)


def restored(settings: LearnerSettings, weights: Arrays) -> Learner:
    state = {name: torch.from_numpy(value) for name, value in weights.items()}
    learner = new_learner(settings, state[BACKGROUND])
    learner.restore(state)
    return learner
