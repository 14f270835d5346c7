"""The numbers of each rule set. Kernels read them from the state; `engine.state.Rules` says what each is."""

from typing import Any

from .engine.names import CLASSIC_STATIONS, NEVER

VERSIONS = {"city": "city-v1", "classic": "classic-v1"}
CLASSIC_MAX_SECONDS = 3600
"""A `classic` game need not end, so commands stop it here unless told otherwise."""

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
    "classic": {
        "width": 1920,
        "height": 1080,
        "station_gap_ms": NEVER,
        "rare_weight": 1,
        "demand": 1 / 15,  # at each station, for the flow model
        "patience_ms": 40_000,
        "speed": 75,  # 150 pixels a second
        "acceleration": 75,
        "boarding_ms": 500,
        "change_ms": 1_000,
        "trains_per_line": 1,
        "week_ms": NEVER,
        "start_lines": 1,
        "tick_ms": 5_000,
        "edits_per_pause": 16,
        "classic.on": True,
        "classic.scale": 2,
        "classic.margin_x": 192,
        "classic.margin_y": 108,
        "classic.candidates": 8,
        "classic.first_stations": 3,
        "classic.most_stations": CLASSIC_STATIONS,
        "classic.opening_step": 10,
        "classic.rare_after": 10,
        "classic.rare_odds": 0.35,
        "classic.shortest_period_ms": 10_500,
        "classic.longest_period_ms": 19_500,
        "classic.overdue_passengers": 2,
        "classic.blink_ms": 10_000,
        "classic.frame_ms": 16,
        "classic.prices": (0, 90, 210, 350),
    },
}
