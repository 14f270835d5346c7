import numpy as np
from show_scenes import SITES, town_with

from headway.sim.metro.draw.layout import layout_of
from headway.sim.metro.draw.network import network_of, routes_of
from headway.sim.metro.draw.trains import trains_of
from headway.sim.metro.pointer.gestures import Pointer


class Hand:
    """A place is a station's number, a point on the map, a stock's name, or "line 0"."""

    def __init__(self, *lines, loop=False):
        self.match = town_with(*lines, loop=loop)
        self.state, self.pointer = self.match.state, Pointer(self.match)

    def _at(self, place):
        layout = layout_of(self.state, (1100, 700))
        if isinstance(place, str):
            point = layout.stock[place] if place in layout.stock else layout.lines[int(place[-1])]
            return layout.controls.to_screen(point), layout
        return layout.map.to_screen(complex(*SITES[place][:2]) if isinstance(place, int) else place), layout

    def drag(self, start, *places, let_go=True):
        self.pointer.press(*self._at(start))
        for place in places:
            self.pointer.move(*self._at(place))
        if let_go:
            self.pointer.release(*self._at([start, *places][-1]))

    def right_click(self, place):
        self.pointer.press_secondary(*self._at(place))

    def end(self, station):
        return next(end.tip for end in network_of(self.state).ends if end.station == station)

    def route(self, line=0):
        return routes_of(self.state)[line]

    def grant(self, stock):
        self.state["stock"][stock] += 1
        self.state["owned"][stock] += 1


def test_the_game_changes_only_when_the_drag_ends():
    hand = Hand()
    hand.drag(0, 1, 4, let_go=False)
    assert hand.pointer.draft.route.stops == (0, 1, 4)
    assert hand.route().stops == ()
    hand.right_click(4)
    assert not hand.pointer.busy
    assert hand.match.moves == 0


def test_going_back_takes_the_last_stop_off_the_draft():
    hand = Hand()
    hand.drag(0, 1, 2, 1, 4)
    assert hand.route() == ((0, 1, 4), False)


def test_a_loop_closes_only_if_the_drag_ends_on_the_first_stop():
    hand = Hand()
    hand.drag(0, 1, 3, 0)
    hand.drag(2, 5, 4, 2, 750 + 150j)
    assert (hand.route(0), hand.route(1)) == (((0, 1, 3), True), ((2, 5, 4), False))


def test_either_end_extends_and_the_order_of_stops_is_kept():
    hand = Hand((1, 2))
    hand.drag(hand.end(1), 0, 3)
    hand.drag(hand.end(2), 5)
    assert hand.route().stops == (3, 0, 1, 2, 5)


def test_the_link_that_closes_a_loop_can_be_rerouted():
    hand = Hand((3, 0, 1, 4), loop=True)
    hand.drag(560 + 380j, 2)
    assert hand.route() == ((3, 0, 1, 4, 2), True)


def test_with_no_line_free_a_terminus_extends_and_another_station_says_why_not():
    hand = Hand((0, 1), (1, 2), (2, 5))
    hand.drag(0, 3)
    assert hand.route().stops == (3, 0, 1)
    hand.drag(4, 3)
    assert hand.pointer.complaints == ["no line left"]


def test_a_stop_that_needs_a_tunnel_is_left_out_and_the_rest_is_kept():
    hand = Hand()
    hand.drag(3, 6, 7, 4)
    assert hand.route().stops == (3, 6, 7)
    assert hand.pointer.complaints == ["no tunnel left"]


def test_a_right_click_takes_the_stop_off_the_line_that_is_nearest():
    hand = Hand((0, 1, 2), (3, 1, 4))
    hand.right_click(550 + 270j)
    assert (hand.route(0).stops, hand.route(1).stops) == ((0, 1, 2), (3, 4))
    hand.right_click(3)
    hand.right_click(7)
    assert hand.pointer.complaints == ["too few stops", "no line stops here"]


def test_a_right_click_on_a_loop_opens_it_there():
    hand = Hand((3, 0, 1, 4), loop=True)
    hand.right_click(480 + 250j)
    assert hand.route() == ((1, 4, 3, 0), False)


def test_a_line_is_removed_only_by_a_whole_click_on_its_button():
    hand = Hand((0, 1))
    hand.drag("line 0", 4)
    assert hand.route().stops
    hand.drag("line 0")
    assert not hand.route().stops


def test_stock_goes_where_it_is_dropped():
    hand = Hand((0, 1), (3, 4))
    hand.drag("carriages", 480 + 250j)
    hand.grant("carriages")
    hand.grant("interchanges")
    hand.drag("trains", 900 + 380j)
    hand.drag("trains", 560 + 380j)
    hand.drag("carriages", "line 0")
    hand.drag("interchanges", 4)
    assert hand.state["lines"][["trains", "carriages"]][:2].tolist() == [(1, 1), (2, 0)]
    assert np.flatnonzero(hand.state["stations"]["interchange"]).tolist() == [4]
    assert hand.pointer.complaints == ["no carriage left", "drag the train onto a line"]


def test_a_click_on_a_train_leaves_it_where_it_is():
    hand = Hand((0, 2), (2, 0))
    hand.match.advance(6500)
    hand.drag(trains_of(hand.state, network_of(hand.state))[0].centres[0] + 6j)
    assert hand.match.moves == 2
    assert hand.pointer.complaints == ["drag the train to another line, or off the track"]


def test_a_train_dragged_to_another_line_joins_it_once_it_is_back():
    hand = Hand((0, 2), (3, 4), (6, 7))
    hand.match.advance(6500)
    hand.drag(trains_of(hand.state, network_of(hand.state))[0].centres[0], "line 1")
    hand.pointer.finish_transfers()
    assert hand.state["lines"]["trains"][:2].tolist() == [0, 1]
    hand.match.advance(20_000)
    hand.pointer.finish_transfers()
    assert hand.state["lines"]["trains"][:2].tolist() == [0, 2]
