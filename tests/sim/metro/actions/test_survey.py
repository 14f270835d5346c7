"""The survey against trying every edit."""

import itertools

import pytest
from sim_probes import survey_of
from sim_scenes import length_of, sampled_states, stops_of, tunnels_of

from headway.sim.metro.actions.survey import BARRED
from headway.sim.metro.city import city_names


def drawn_lines(city):
    for g in sampled_states(city)[2::4]:
        for k, line in enumerate(g["lines"]):
            if line["length"]:
                budget = g["stock"]["tunnels"] + line["tunnels_held"]
                yield g, survey_of(g, k), stops_of(line), bool(line["loop"]), budget


@pytest.mark.parametrize("city", city_names())
def test_the_cheapest_place_is_the_least_added_length_that_the_stock_allows(city):
    for g, survey, stops, loop, budget in drawn_lines(city):
        for s in range(g["station_count"]):
            rest = [stop for stop in stops if stop != s]
            if len(rest) < 2 + loop:
                continue
            detours, base = {}, length_of(g, rest, loop)
            for slot in range(loop, len(stops) + 1):
                marked = [*stops[:slot], None, *stops[slot:]]
                edited = [s if stop is None else stop for stop in marked if stop != s]
                unmoved = edited == stops or (loop and edited[-1:] + edited[:-1] == stops)
                if not unmoved and tunnels_of(g, edited, loop) <= budget:
                    detours[slot] = length_of(g, edited, loop) - base
            assert survey["detour"][s] == min(detours.values(), default=BARRED)
            if detours:
                assert survey["slot"][s] == min(detours, key=detours.get)
            if not loop:
                ends = detours.get(0, BARRED), detours.get(len(stops), BARRED)
                assert (survey["head"][s], survey["tail"][s]) == ends
            assert survey["saving"][s] == length_of(g, stops, loop) - base


@pytest.mark.parametrize("city", city_names())
def test_untangling_is_the_best_reversal_that_the_stock_allows(city):
    for g, survey, stops, loop, budget in drawn_lines(city):
        cuts = itertools.combinations(range(len(stops) + 1), 2)
        edits = [stops[:a] + stops[a:b][::-1] + stops[b:] for a, b in cuts]
        shortest = min(length_of(g, edit, loop) for edit in edits if tunnels_of(g, edit, loop) <= budget)
        assert survey["untangling"] == length_of(g, stops, loop) - shortest
