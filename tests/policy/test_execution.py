"""The GPU's options, as far as a CPU can test them."""

import numpy as np
import pytest
import torch
from stage_scenes import actions_of, learner_from, outputs, small_network, some_states, train_config

from headway.policy.devices import choose_device
from headway.policy.execution import Execution
from headway.policy.metro.batches import _pinned
from headway.ppo.trainer import train
from headway.sim.metro.observe.observation import observe
from headway.store import HeadwayError

pytestmark = pytest.mark.slow


def test_mixed_precision_gives_float32_outputs_that_differ_only_by_rounding():
    network, states = small_network(), some_states(20)
    exact = outputs(network, states)
    network.execution = Execution(mixed_precision=True)
    mixed = outputs(network, states)
    assert not torch.equal(mixed[0], exact[0])
    torch.testing.assert_close(mixed, exact, rtol=0.03, atol=0.05)


def test_mixed_precision_trains_float32_weights(clone):
    learner = learner_from(clone, mixed_precision=True)
    before = [each.clone() for each in learner.network.parameters()]
    learner.advance()
    for old, new in zip(before, learner.network.parameters(), strict=True):
        assert new.dtype == torch.float32
        assert not torch.equal(old, new)


def test_a_compiled_update_equals_a_fused_one_and_its_shapes_never_change(clone):
    graphs = []

    def note(graph, inputs):
        graphs.append(graph)
        return graph

    sizes = {"steps": 30, "batch_size": 180, "coach": {"weight": 0}}  # its draws depend on the cropping
    fused, compiled = (learner_from(clone, compile=each, **sizes) for each in (False, True))
    with torch.compiler.set_stance(force_backend=note):
        expected, found = fused.advance(), compiled.advance()
        np.testing.assert_array_equal(actions_of(compiled.rollout), actions_of(fused.rollout))
        for name in ("losses/value_loss", "losses/entropy"):
            assert found[name] == pytest.approx(expected[name], rel=1e-3)
        for ours, theirs in zip(compiled.network.parameters(), fused.network.parameters(), strict=True):
            torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-2, atol=1e-4)
        compiled.advance()
    assert len(graphs) == 4  # the actor and the critic, with and without gradients


def test_compiling_without_a_working_compiler_is_refused_before_anything_is_written(tmp_path):
    def broken(graph, inputs):
        raise RuntimeError("no C++ compiler")

    with torch.compiler.set_stance(force_backend=broken), pytest.raises(HeadwayError, match="--compile"):
        train(train_config(compile=True), tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def unusable_gpu(monkeypatch):
    def refuse(place):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for it")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", refuse)


def test_auto_is_the_cpu_and_a_gpu_that_torch_cannot_use_gets_one_line(unusable_gpu):
    assert choose_device("auto").type == "cpu"
    with pytest.raises(HeadwayError, match=r"no kernel image is available\); use --device cpu"):
        choose_device("cuda")


def test_ranks_that_outnumber_the_gpus_are_refused(unusable_gpu, monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(HeadwayError, match="a GPU of its own"):
        choose_device("cuda")


def test_buffers_from_torch_hold_the_same_observation(monkeypatch):
    plain = torch.empty  # only a GPU's driver can pin memory
    monkeypatch.setattr(torch, "empty", lambda size, dtype, pin_memory: plain(size, dtype=dtype))
    states, rows = some_states(5), np.arange(5)
    found = observe(states, rows, crop=True, empty=_pinned)
    np.testing.assert_equal(found, observe(states, rows, crop=True))
