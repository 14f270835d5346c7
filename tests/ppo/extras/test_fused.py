"""The shortcut for an env's default network, against the torch code that it stands in for."""

import numpy as np
import pytest
import torch
from gym_scenes import cue, small_ppo

from headway.policy.gym.fused.tower import can_fuse
from headway.policy.weights import weights_of
from headway.ppo.inheritance import settled
from headway.ppo.learner import Learner
from headway.store import HeadwayError

CASES = {
    "numbers": ({}, {}),
    "a table, and masks": ({"sight": "discrete", "mask": "info"}, {"entropy": 0.05}),
    "several of each": ({"sight": "multi_discrete", "answer": "multi_discrete", "mask": "method"}, {}),
    "flags": ({"sight": "multi_binary"}, {"head_rate": 5, "clip": 0.02, "exploration": 0.99}),
    "bounded": ({"answer": "box"}, {"entropy": 0.05}),
    "unbounded": ({"answer": "unbounded", "scale": 1000}, {"network": {"mlp": {"width": 20, "depth": 3}}}),
    "one layer, and a warm-up": ({}, {"network": {"mlp": {"width": 8, "depth": 1}}, "warmup_updates": 1}),
    "cut short": ({"max_steps": 3}, {"lanes": 7, "batch_size": 30}),
}


def learner_of(kwargs, **changes):
    game = cue(**{key: value for key, value in kwargs.items() if key != "max_steps"})
    game = game.model_copy(update={"max_steps": kwargs.get("max_steps")})
    values = {"game": game, "batch_size": 64, "network": {"mlp": {"width": 40}}} | changes
    learner = Learner(settled(small_ppo(**values), from_scratch=True), None)
    learner.begin(None)
    return learner


def steady(metrics):
    return {name: value for name, value in metrics.items() if not name.startswith("cpu_seconds")}


@pytest.mark.parametrize("case", CASES)
def test_it_plays_and_learns_as_torch_does(case):
    fused, plain = (learner_of(CASES[case][0], **CASES[case][1]) for _ in range(2))
    plain.shortcut, first = None, {name: each.copy() for name, each in weights_of(plain.network).items()}
    for _ in range(3):
        assert steady(fused.advance()) == pytest.approx(steady(plain.advance()), rel=2e-3, abs=2e-5)
        assert (bool(fused.rollout.shortcut), plain.rollout.shortcut) == (True, None)
    for name, weights in weights_of(plain.network).items():
        moved = np.linalg.norm(weights - first[name])
        assert np.linalg.norm(weights_of(fused.network)[name] - weights) <= 0.01 * moved, name
    ours, theirs = fused.optimiser.state(), plain.optimiser.state()
    assert ours.keys() == theirs.keys()
    for name, moment in theirs.items():
        assert np.linalg.norm(ours[name] - moment) <= 0.01 * np.linalg.norm(moment), name


def test_its_weights_do_not_depend_on_the_threads():
    learners = [learner_of({}, threads=threads) for threads in (1, 2)]
    for learner in learners * 2:
        learner.advance()
    np.testing.assert_equal(*(weights_of(learner.network) for learner in learners))


@pytest.mark.parametrize(
    ("kwargs", "changes"),
    [
        ({"sight": "grid"}, {}),
        ({"sight": "nested"}, {}),
        ({}, {"network": {"lstm": 8}}),
        ({}, {"network": {"mlp": {"width": 512}}}),
        ({}, {"optimiser": "muon"}),
        ({}, {"self_imitation": 0.1}),
        ({}, {"pull": 0.1}),
    ],
)
def test_it_leaves_to_torch_what_it_does_not_cover(kwargs, changes):
    learner = learner_of(kwargs, **changes)
    learner.advance()
    assert learner.rollout.shortcut is None


def test_it_leaves_weights_of_another_type_to_torch():
    assert not can_fuse(learner_of({}).network.double())


def test_a_gradient_that_is_not_finite_is_an_error_and_moves_no_weight():
    learner = learner_of({})
    with torch.no_grad():
        learner.network.critic.head.bias.fill_(torch.nan)
    before = {name: each.copy() for name, each in weights_of(learner.network).items()}
    with pytest.raises(HeadwayError, match="the gradient is not finite"):
        learner.advance()
    np.testing.assert_equal(weights_of(learner.network), before)
