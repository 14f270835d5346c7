"""One gradient step."""

import numpy as np
import pytest
import torch
from stage_scenes import encode, small_network, some_states

from headway.policy.optimiser import Optimiser
from headway.store import HeadwayError

STATES, ROWS = some_states(50), np.arange(600) % 50


def losses_of(network, scale):
    def losses(rows):
        graph, mask = encode(network, STATES, rows)
        loss = scale * (network.policy(graph, mask).entropy() + network.value(graph).log())
        return loss, {"loss": loss}

    return losses


def test_chunks_on_threads_give_the_gradient_of_the_whole_minibatch():
    network, twin = small_network(), small_network()
    optimiser = Optimiser(network, "adamw", threads=2)
    optimiser.set_rates(0, 0)
    figures = optimiser.step(
        losses_of(network, 1e-3), np.split(ROWS, [100, 400]), 600
    )  # too small to be clipped
    loss = losses_of(twin, 1e-3)(ROWS)[0].mean()
    loss.backward()
    assert figures["loss"] == pytest.approx(loss.item(), rel=1e-4)
    gradients = ([parameter.grad for parameter in each.parameters()] for each in (network, twin))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-8)


@pytest.mark.parametrize("name", ["muon", "adamw"])
def test_the_actor_and_the_critic_each_have_their_own_rate(name):
    network, before = small_network(), small_network().state_dict()
    optimiser = Optimiser(network, name, threads=1)
    optimiser.set_rates(0.01, 0)
    optimiser.step(losses_of(network, 1), [ROWS[:50]], 50)
    moved = {key for key, value in network.state_dict().items() if not torch.equal(value, before[key])}
    assert moved == {key for key in before if key.startswith("actor.")}


def test_a_gradient_that_is_not_finite_stops_before_it_reaches_the_weights():
    network = small_network()
    with pytest.raises(HeadwayError, match="not finite"):
        Optimiser(network, "muon", threads=1).step(losses_of(network, torch.nan), [ROWS[:4]], 4)
    torch.testing.assert_close(network.state_dict(), small_network().state_dict(), rtol=0, atol=0)


def test_the_head_rate_speeds_up_the_actors_output_layers_alone():
    def moves(head_rate):
        network, before = small_network(), small_network().state_dict()
        optimiser = Optimiser(network, "muon", 1, head_rate)
        optimiser.set_rates(0.01, 0.01)
        optimiser.step(losses_of(network, 1), [ROWS[:50]], 50)
        return {key: value - before[key] for key, value in network.state_dict().items()}

    usual = moves(1)
    for key, move in moves(10).items():
        is_head = key.startswith("actor.") and key.split(".")[1].endswith(("head", "pair_bias"))
        torch.testing.assert_close(move, usual[key] * (10 if is_head else 1), atol=1e-5, rtol=1e-3)
