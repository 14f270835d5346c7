from headway.tools.bench import render


def test_the_benchmark_draws_a_late_game(monkeypatch):
    monkeypatch.setattr(render, "_FRAMES", 2)
    monkeypatch.setattr(render, "_WARM_UP", 1)
    result = render.measure_render()
    assert set(result) == {"ms_per_frame", "ms_per_frame_p95", "stations"}
    assert result["stations"] > 30
