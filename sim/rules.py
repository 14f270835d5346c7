"""The numbers of each rule set. Kernels read them from the state; `engine.state.Rules` says what each is."""

from typing import Any

VERSIONS = {"city": "city-v1"}

VALUES: dict[str, dict[str, Any]] = {
    "city": {
        "width": 1200,
        "height": 800,
        "margin": 40,
        "shore": 18,
        "spacing": 70,
        "placement_tries": 100,
        "station_gap_ms": 15_000,
        "station_jitter_ms": 3_000,
        "start_radius": 130,
        "radius_per_second": 0.45,
        "shape_odds": (0.50, 0.28, 0.14),
        "rare_after_week": 2,
        "rare_weight": 0.4,
        "demand": 0.5,
        "demand_growth": 1.25,
        "patience_ms": 45_000,
        "speed": 72,
        "acceleration": 72,
        "boarding_ms": 200,
        "interchange_boarding_ms": 50,
        "interchange_factor": 3,
        "change_ms": 5_000,
        "entry_ms": 5_000,
        "return_ms": 3_000,
        "trains_per_line": 4,
        "carriages_per_train": 3,
        "week_ms": 60_000,
        "tunnels_per_upgrade": 2,
        "start_lines": 3,
        "start_trains": 3,
        "tick_ms": 10_000,
        "edits_per_pause": 16,
    },
}
