"""The network for pixels, and its distribution over gestures."""

import pytest
import torch

from headway.policy import NetworkConfig
from headway.policy.checkpoint import load_checkpoint, save_checkpoint
from headway.policy.networks import new_network
from headway.policy.pixels.distribution import GestureDistribution
from headway.policy.protocol import Memories
from headway.sim.metro.pixels.hand import POINTING, ActionKind
from headway.sim.metro.pixels.task import PixelTask
from headway.sim.tasks import TaskSettings


def network_of(profile="fast", **cnn):
    task = TaskSettings(game={"rules": "classic"}, pixels=PixelTask(render_profile=profile))
    network = new_network(NetworkConfig(cnn={"channels": 4} | cnn), 0, task)
    network.actor.steer_head.weight.data.normal_(0, 0.02, generator=torch.Generator().manual_seed(0))
    return network


def noise(*shape):
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def outputs(seen):
    return torch.cat([seen.policy.kinds, seen.policy.cells, seen.critic], -1)


@torch.no_grad()
def test_stepping_and_a_sequence_agree_across_a_games_end():
    network, frames = network_of(), noise(6, 2, 1, 3, 108, 192)
    first = torch.zeros((6, 2), dtype=torch.bool)
    first[3, 0] = True
    memory, stepped = network.blank_memory(2), []
    for t in range(6):
        seen = network.step(frames[t], memory * ~first[t, :, None])
        memory = seen.memory
        stepped.append(outputs(seen))
    blank = torch.zeros((6, 2, network.memory_size))
    whole = network.see(frames, Memories(blank, first))
    torch.testing.assert_close(outputs(whole), torch.cat(stepped))
    torch.testing.assert_close(whole.memory, memory)

    unbroken = outputs(network.see(frames, Memories(blank, torch.zeros_like(first))))
    differs = (unbroken - outputs(whole)).abs().amax(-1).view(6, 2) > 1e-4
    assert differs.tolist() == [[t >= 3, False] for t in range(6)]


def test_the_actor_and_the_critic_have_their_own_lstms_and_the_option_has_none():
    network = network_of()
    assert network.actor.memory.cell.hidden_size == network.critic.memory.cell.hidden_size == 256
    seen = network.step(noise(1, 1, 3, 108, 192), network.blank_memory(1))
    seen.critic.sum().backward()
    assert not network.actor.memory.cell.weight_ih.grad
    assert network.critic.memory.cell.weight_ih.grad.any()
    assert not any(isinstance(part, torch.nn.LSTMCell) for part in network_of(memory=0).modules())


def test_a_checkpoint_keeps_its_task_and_its_history(tmp_path):
    network, frames = network_of("fidelity", history="multiscale-8", memory=0), noise(2, 8, 3, 180, 320)
    saved = save_checkpoint(tmp_path, 1, network, rules="classic-1", settings={}, parents={}, details={})
    loaded = load_checkpoint(saved.path).network
    before, after = (each.step(frames, each.blank_memory(2)) for each in (network, loaded))
    assert loaded.task.render_profile == "fidelity"
    assert after.policy.cells.shape == (2, 160 * 90)
    assert outputs(after).equal(outputs(before))


def test_the_heat_map_says_this_station_or_that_one_and_never_a_mix():
    heat = torch.full((400, 54, 96), -50.0)
    heat[:, 10, 20] = heat[:, 40, 80] = 0
    kinds = torch.full((400, 8), -50.0).index_fill(1, torch.tensor(ActionKind.DOWN), 0)
    uniforms = torch.rand((400, 2), generator=torch.Generator().manual_seed(0))
    places, counts = GestureDistribution(kinds, heat).sample(uniforms).unique(dim=0, return_counts=True)
    assert places.tolist() == [[ActionKind.DOWN, 40, 20], [ActionKind.DOWN, 160, 80]]
    assert counts.min() > 160


@pytest.mark.parametrize("kind", ActionKind)
def test_a_place_counts_only_for_kinds_that_use_one(kind):
    policy = GestureDistribution(torch.zeros(1, 8), torch.zeros(1, 54, 96))
    cells = 54 * 96 if kind in POINTING else 1
    assert policy.log_prob(torch.tensor([[kind, 7, 9]])).exp().item() == pytest.approx(1 / 8 / cells, 1e-4)


@pytest.mark.parametrize(
    ("x", "y", "cells"), [(10, 10, 5), (11, 10, 2), (11, 11, 4), (0, 0, 3), (191, 107, 1)]
)
def test_a_label_counts_each_cell_on_its_target_once(x, y, cells):
    policy = GestureDistribution(torch.zeros(1, 8), torch.zeros(1, 54, 96))
    found = policy.log_prob_of_target(torch.tensor([[ActionKind.UP, x, y]])).exp().item()
    assert found == pytest.approx(cells / 8 / (54 * 96), 1e-4)


def test_the_entropy_and_the_kl_are_those_of_the_whole_list_of_gestures():
    logits = torch.randn(2, 8 + 6, generator=torch.Generator().manual_seed(0))
    p, q = (GestureDistribution(each[None, :8], each[None, 8:].view(1, 2, 3)) for each in logits)
    places = [(2 * x, 2 * y) for x in range(3) for y in range(2)]
    gestures = [
        [[kind, *place]] for kind in ActionKind for place in (places if kind in POINTING else [(0, 0)])
    ]
    log_p, log_q = (torch.cat([each.log_prob(one) for one in torch.tensor(gestures)]) for each in (p, q))
    expected = [1, -(log_p.exp() * log_p).sum(), (log_p.exp() * (log_p - log_q)).sum()]
    assert [log_p.exp().sum().item(), p.entropy().item(), p.kl(q).item()] == pytest.approx(
        list(map(float, expected)), rel=1e-4
    )
