"""Ways in from Python to kernels that have no wrapper."""

import numpy as np

from headway.sim.compiled import lanes
from headway.sim.compiled.jit import entry
from headway.sim.metro.actions import index, survey
from headway.sim.metro.engine import flow, geometry, platforms, routing


@entry
def join_queue(g, s, wanted):
    g.spawned += 1
    platforms.join_queue(g, g.stations[s], wanted)


@entry
def timer_ms(g, s):
    return platforms.timer_ms(g, g.stations[s])


@entry
def link(g, a, b):
    return geometry.link_length(g, a, b), geometry.link_ms(g, a, b), geometry.link_tunnels(g, a, b)


@entry
def on_land(g, x, y, shore):
    return geometry.on_land(g.city, x, y, shore)


@entry
def numbering(action, lines, stations):
    verb, k, s, option = index.factors_of(action)
    cropped = index.cropped_index(lines, stations, verb, k, s, option)
    return (verb, k, s, option), index.index_of(verb, k, s, option), cropped


@entry
def lane_operations(a, b, c, out):
    x, y, z = lanes.load(a), lanes.load(b), lanes.load(c)
    lanes.store(out[0], x + y)
    lanes.store(out[1], x - y)
    lanes.store(out[2], x * y)
    lanes.store(out[3], x / y)
    lanes.store(out[4], lanes.least(x, y))
    lanes.store(out[5], lanes.if_at_most(x, y, z))
    lanes.store(out[6], lanes.every(c[3]))
    return lanes.bits_below(x, y), lanes.total(x)


@entry
def _estimate(g, result):
    routing.refresh_signs(g)
    flow.imagine_present(g, result)
    flow.estimate(g, result)


@entry
def _survey(g, k, result):
    survey.survey_line(g, g.lines[k], result)


def flow_of(g):
    """The flow estimate, routes included. Also brings the game's signs up to date."""
    result = np.zeros(1, flow.FLOW)[0]
    _estimate(g, result)
    return result


def survey_of(g, k):
    result = np.zeros(1, survey.SURVEY)[0]
    _survey(g, k, result)
    return result
