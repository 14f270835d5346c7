"""Small games to picture, and sampled states of large ones."""

import functools

import numpy as np
import sim_probes

from headway.sim import Games, GameSettings, Verb
from headway.sim.metro.actions.moves import make_move
from headway.sim.metro.actions.space import factors
from headway.sim.metro.city import City, city_names
from headway.sim.metro.engine.clock import begin, run_until
from headway.sim.metro.engine.growth import add_station
from headway.sim.metro.engine.names import NONE, Phase, Refusal, Shape
from headway.sim.metro.engine.track import set_line
from headway.sim.metro.snapshots import blank_states, join, state_sha256
from headway.teacher import load_teacher

CIRCLE, TRIANGLE, SQUARE, STAR = (int(Shape[name]) for name in ("CIRCLE", "TRIANGLE", "SQUARE", "STAR"))
DRY = City(name="Dry")
NO_DEMAND = 1e-12


def river_city(**values):
    """A north-south river from x = 300 to 330: between the second and third stations of a `row`."""
    return City(name="Wet", rivers=[{"course": [(315, -900), (315, 1700)], "width": 30}], **values)


def row(*shapes):
    """Stations from west to east, 144 units apart, which a train covers in 3 s."""
    return [(100 + 144 * i, 100, shape) for i, shape in enumerate(shapes)]


def square(*shapes):
    """Four stations clockwise from the north-west, 3 s apart."""
    corners = [(100, 100), (244, 100), (244, 244), (100, 244)]
    return [(*corner, shape) for corner, shape in zip(corners, shapes, strict=True)]


class Scene:
    """One game with the given stations and no others. Nobody comes by chance unless `demand` is set."""

    def __init__(self, stations, city=DRY, seed=0, demand=NO_DEMAND, **settings):
        self.games = Games(GameSettings(), [0])
        self.games.states = self.states = blank_states(GameSettings(city=city, **settings))
        self.g = self.states[0]
        self.g["rules"]["demand"] = demand
        begin(self.g, seed, False)
        for station in stations:
            add_station(self.g, *station)
        self.stock, self.trains = self.g["stock"], self.g["trains"]

    def give(self, **pieces):
        for name, count in pieces.items():
            self.g["stock"][name] += count
            self.g["owned"][name] += count

    def try_draw(self, k, stops, loop=False):
        return set_line(self.g, k, np.array(stops, np.int64), len(stops), loop)

    def draw(self, k, stops, loop=False):
        assert self.try_draw(k, stops, loop) == Refusal.ALLOWED

    def try_move(self, verb, line=NONE, station=NONE, option=NONE):
        return make_move(self.g, int(verb), line, station, int(option))

    def move(self, verb, line=NONE, station=NONE, option=NONE):
        assert self.try_move(verb, line, station, option) == Refusal.ALLOWED

    def step(self, action):
        """A program's decision."""
        return self.games.step([action if isinstance(action, int) else action.to_index()])[0]

    def arrive(self, s, *wanted):
        for shape in wanted:
            sim_probes.join_queue(self.g, s, shape)

    def until(self, ms, stop_at=0):
        run_until(self.g, ms, int(stop_at))
        return self

    def queue(self, s):
        station = self.g["stations"][s]
        return station["queue"][: station["waiting"]].tolist()

    def stops(self, k):
        return stops_of(self.g["lines"][k])

    def calls(self, t, count):
        """The next stations that train `t` sets off for."""
        train, found = self.trains[t], []
        while len(found) < count:
            self.until(int(train["due_ms"]))
            if train["phase"] == Phase.RUNNING:
                found.append(int(train["stop"]))
        return found

    def sha256(self):
        return state_sha256(self.states)

    @property
    def now(self):
        return int(self.g["time_ms"])

    @property
    def delivered(self):
        return int(self.g["delivered"])


def stops_of(line):
    return line["stops"][: line["length"]].tolist()


def links_of(stops, loop):
    return list(zip(stops, stops[1:] + stops[:1] * bool(loop), strict=False))


def length_of(g, stops, loop):
    """In thousandths of a unit."""
    x, y = g["stations"]["x"].tolist(), g["stations"]["y"].tolist()
    sides = [sorted((abs(x[a] - x[b]), abs(y[a] - y[b]))) for a, b in links_of(stops, loop)]
    return sum(1414 * short + 1000 * (long - short) for short, long in sides)


def tunnels_of(g, stops, loop):
    crossings = g["stations"]["crossings"].tolist()
    return sum(crossings[a] >> b & 1 for a, b in links_of(stops, loop))


def any_legal(masks, rng):
    """A legal action for each mask. Each legal verb is as likely as the next, so rare ones get played."""
    verbs, chosen = factors()[:, 0], []
    for mask in masks:
        legal = np.flatnonzero(mask)
        odds = np.cumsum(1 / np.bincount(verbs[legal], minlength=len(Verb))[verbs[legal]])
        chosen.append(legal[np.searchsorted(odds, rng.random() * odds[-1])])
    return np.array(chosen)


def play(games, teacher, noise, seed=0):
    """Play to the end, with a share `noise` of random actions. Yields at the start and after each step."""
    player, rng = load_teacher(teacher), np.random.default_rng(seed)
    yield
    while len(rows := np.flatnonzero(~games.finished)):
        actions = player.act(games, rows)
        if (noisy := rng.random(len(rows)) < noise).any():
            actions[noisy] = any_legal(games.observe(rows[noisy])["action_mask"], rng)
        games.step(actions, rows)
        yield


@functools.cache
def sampled_states(city):
    """States from the start to the end of a slow game with many random edits. Do not change them."""
    games = Games(GameSettings(city=city, difficulty=20), [1])
    states = [games.snapshot() for _ in play(games, "greedy", 0.25)]
    return join([states[i] for i in np.linspace(0, len(states) - 1, 12).astype(int)])


def every_sampled_state():
    return join([sampled_states(city) for city in city_names()])
