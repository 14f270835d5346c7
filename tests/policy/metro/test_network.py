"""What the network must be indifferent to."""

import numpy as np
import pytest
import torch
from stage_scenes import another_value, outputs, small_network, some_states, stored_fields

from headway.policy.config import NetworkConfig
from headway.policy.metro.batches import chunks
from headway.sim.metro.actions.space import ACTIONS, Action
from headway.sim.metro.engine.names import MAX_LINES, MAX_STATIONS
from headway.sim.metro.observe.features import FEATURES
from headway.sim.metro.observe.observation import observe

BODIES = pytest.mark.parametrize("body", ["graph", "transformer"])


@torch.no_grad()
def judged(network, arrays):
    """The probabilities over the full action list, and the values."""
    observation = {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}
    graph = network.graph(observation)
    policy = network.policy(graph, observation["action_mask"])
    probabilities = torch.zeros(len(policy.log_probs), ACTIONS)
    probabilities[:, policy.actions] = policy.log_probs.exp()
    return probabilities, network.value(graph)


@BODIES
def test_each_game_cropped_alone_gives_what_the_padded_batch_does(body):
    network, states = small_network(rounds=2, body=body), some_states(12)
    alone = [judged(network, observe(states, np.array([row]), crop=True)) for row in range(12)]
    cropped = tuple(torch.cat(part) for part in zip(*alone, strict=True))
    torch.testing.assert_close(cropped, judged(network, observe(states, np.arange(12))), rtol=1e-4, atol=1e-8)


@BODIES
def test_the_order_of_stations_and_lines_does_not_matter(body):
    network, arrays = small_network(rounds=2, body=body), observe(some_states(12), np.arange(12))
    stream = np.random.default_rng(0)
    stations, lines = stream.permutation(MAX_STATIONS), stream.permutation(MAX_LINES)
    old_station, old_line = np.append(stations, -1), np.append(lines, -1)
    old_actions = [
        action._replace(line=old_line[action.line], station=old_station[action.station]).to_index()
        for action in map(Action.from_index, range(ACTIONS))
    ]
    shuffled = {name: arrays[name] for name in ("game", "game_ahead")}
    shuffled["action_mask"] = arrays["action_mask"][:, old_actions]
    shuffled |= {
        name: arrays[name][:, stations] for name in ("stations", "stations_ahead", "station_present")
    }
    shuffled |= {name: arrays[name][:, lines] for name in ("lines", "lines_ahead", "line_present")}
    shuffled |= {
        name: arrays[name][:, lines][:, :, stations]
        for name in ("links", "pairs", "pairs_ahead", "link_ends")
    }
    shuffled["link_ends"] = np.append(np.argsort(stations), -1)[shuffled["link_ends"]].astype(np.int8)
    probabilities, values = judged(network, arrays)
    expected = probabilities[:, old_actions], values
    torch.testing.assert_close(judged(network, shuffled), expected, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("name", stored_fields(NetworkConfig))
def test_each_setting_changes_the_outputs(name):
    network, states = small_network(), some_states(4)
    chosen = {"body": "transformer", "critic": "scalar", "min_return": -100}
    changed = small_network(**{name: another_value(network.config, name, chosen)})
    assert not all(map(torch.equal, outputs(network, states), outputs(changed, states)))


def test_the_seed_alone_sets_the_first_weights():
    states, before = some_states(4), torch.get_rng_state()
    first, again, other = (outputs(small_network(seed), states)[0] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("count", [1, 1500])
def test_chunks_hold_every_position_once(count):
    rows = np.random.default_rng(0).integers(20, size=count)
    assert sorted(np.concatenate(chunks(some_states(20), rows, torch.device("cpu")))) == list(range(count))


def test_a_blind_network_sees_only_what_exists_and_what_is_legal():
    arrays, stream = observe(some_states(12), np.arange(12)), np.random.default_rng(0)
    other = arrays | {name: stream.random(arrays[name].shape, np.float32) for name in FEATURES}
    other["link_ends"] = np.full_like(arrays["link_ends"], -1)
    blind = small_network(blind=True)
    torch.testing.assert_close(judged(blind, other), judged(blind, arrays), rtol=0, atol=0)
