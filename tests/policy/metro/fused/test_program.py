"""The fused kernels against the network in plain torch."""

import numpy as np
import pytest
import torch
from stage_scenes import small_network, some_states

from headway.sim.metro.observe.observation import observe

ODD = {"width": 45, "rounds": 2, "pair_width": 32, "critic_width": 5, "critic_rounds": 2}


def outputs_and_gradients(network, observation, plain):
    graph, mask = network.graph(observation, plain=plain), observation["action_mask"]
    outputs = torch.cat([network.actor(graph)[mask], network.critic(graph).flatten()])
    weights = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(0))
    return outputs, torch.autograd.grad(outputs, list(network.parameters()), weights)


def observed(count, crop=True):
    arrays = observe(some_states(count), np.arange(count), crop=crop)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


@pytest.mark.parametrize(("count", "crop", "shape"), [(1, True, {}), (11, True, ODD), (6, False, {})])
def test_the_values_and_gradients_are_torchs(count, crop, shape):
    network, observation = small_network(**shape), observed(count, crop)
    fused, plain = (outputs_and_gradients(network, observation, plain) for plain in (False, True))
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)


def test_stations_that_tie_for_the_largest_share_one_gradient():
    network, observation = small_network(), observed(3)
    observation["stations"][:], observation["links"][:], observation["pairs"][:] = 1, 0, 0
    observation["link_ends"][:], observation["stations_ahead"][:] = -1, 1
    fused, plain = (outputs_and_gradients(network, observation, plain) for plain in (False, True))
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)


def test_playing_gives_the_values_that_learning_does():
    network = small_network(**ODD)
    graph = network.graph(observed(11))
    learning = network.actor(graph)
    with torch.no_grad():
        assert torch.equal(network.actor(graph), learning)
