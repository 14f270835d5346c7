"""The window's contents: events in, ticks of the clock, pictures out. It needs no display."""

import random

import pygame

from ....sim.metro.city import City
from ....sim.metro.draw import theme
from ....sim.metro.draw.camera import Box
from ....sim.metro.draw.canvas import Canvas
from ....sim.metro.draw.cards import Standing, draw_score_card, score_card_box
from ....sim.metro.draw.hud import outcome
from ....sim.metro.draw.layout import Layout, layout_of
from ....sim.metro.player import Player
from ....sim.metro.pointer.pace import HUMAN_SPEEDS
from ....sim.metro.scenario.drivers import played_by
from ....sim.metro.scenario.format import Scenario
from ....sim.seeds import Split, game_seeds
from ....teacher.metro.players import load_teacher
from ..captions import caption
from .config import WindowConfig
from .menu import Menu
from .saves import Saves
from .session import TOP_HUMAN_SPEED, Session
from .view import SIDEBAR, draw_message, draw_session
from .widgets import CONTROLS_SIZE, Button, button_row, draw_buttons, draw_controls

_SPEEDS = dict(enumerate((*HUMAN_SPEEDS, 16, 64), pygame.K_1))
_ENTER = (pygame.K_RETURN, pygame.K_KP_ENTER)
_RIVAL = "planner"
_TICKS_BEFORE_THE_CARD = 60
_BUTTON_ROW = 78


class App:
    """The menu and the games in a window.

    `player` flies the autopilot and gives hints. With `watching`, it has each game from the start.
    """

    def __init__(
        self, config: WindowConfig, name: str, player: Player, watching: bool, replay: Scenario | None = None
    ) -> None:
        config = config.checked()
        self.config, self.size = config, config.size or (1280, 800)
        self._split: Split = config.split or ("test" if watching else "validation")
        self._saves = Saves(config.save)
        self.open = True
        self._game = replay if replay and replay.rules != config.game.rules else config.game
        self.menu = Menu(replay or config.game)
        self.session: Session | None = None
        """None while the menu is up."""
        self.helping = False
        self.standings: list[Standing] = []
        """Filled in when the game is over and its card is up."""
        self._name, self._player, self._watching = name, player, watching
        self._thoughts, self._seed, self._ticks_over = watching, config.seed, 0
        self._pixel, self._pressed, self._peeking = 0j, "", False
        if replay:
            self._begin(replay, replaying=True)
        elif watching:
            self._begin_in(config.game.city)

    def handle(self, event: pygame.event.Event) -> None:
        """Act on one event from the keyboard, the mouse or the window."""
        if event.type == pygame.QUIT:
            self.open = False
        elif event.type == pygame.KEYDOWN:
            self._key(event.key)
        elif event.type == pygame.WINDOWFOCUSLOST and self.session:
            self.session.pointer.cancel()
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            # A window that opens under a resting pointer reports a motion of no length.
            self._pixel = complex(*event.pos)
            if self.session or getattr(event, "rel", None) != (0, 0):
                self._point(event.type, getattr(event, "button", 0))

    def tick(self) -> None:
        """Move the window's clock on by a sixtieth of a second."""
        if session := self.session:
            session.tick(running=not self.helping)
            self._ticks_over += session.over
            if self._ticks_over == _TICKS_BEFORE_THE_CARD:
                self._end(session)

    def close(self) -> None:
        """Write the file that `save` asks for, unless the game has hardly begun."""
        if self.session:
            self._saves.keep_latest(self.session)

    def layout(self, session: Session) -> Layout:
        """Return where the map and the controls lie in the window at its present size."""
        sidebar = SIDEBAR if self._thoughts and session.opinion else 0
        return layout_of(session.match.state, self.size, sidebar=sidebar)

    def buttons(self, session: Session) -> list[Button]:
        """Return the buttons of the card that is up, if one is."""
        if not (self.helping or (self.standings and not self._peeking)):
            return []
        actions = [("Resume", self._toggle_help), ("Restart", self._restart), ("New map", self._new_map)]
        actions += [("Save", self._save), ("Cities" if self._game.rules == "city" else "Menu", self._to_menu)]
        return button_row(self._card(session), actions[1:] if self.standings else actions)

    def draw(self, canvas: Canvas) -> None:
        """Draw the menu, or the game with any card that is up."""
        if (session := self.session) is None:
            self.menu.draw(canvas)
            return
        layout, buttons = self.layout(session), self.buttons(session)
        draw_session(canvas, session, layout, self._thoughts, covered=bool(buttons) or session.over)
        with canvas.through(layout.controls):
            if buttons:
                canvas.veil(0.55)
                self._draw_card(canvas, session)
                draw_buttons(canvas, buttons, layout.controls.to_map(self._pixel))
            draw_message(canvas, session, layout, covered=bool(buttons) or session.over)

    def _card(self, session: Session) -> Box:
        size = self.layout(session).size
        if self.standings:
            return score_card_box(size, len(self.standings), _BUTTON_ROW)
        return Box.around(size / 2, CONTROLS_SIZE + complex(64, 110 + _BUTTON_ROW))

    def _draw_card(self, canvas: Canvas, session: Session) -> None:
        card = self._card(session)
        if self.standings:
            match = session.match
            title = "Game over" if match.lost else "Time is up" if match.finished else "End of the replay"
            draw_score_card(canvas, card, title, caption(session.match.start), self.standings, _BUTTON_ROW)
        else:
            canvas.plate(card, 18, theme.PAPER)
            canvas.text("Controls", card.corner + 38 + 48j, 34)
            draw_controls(canvas, card.corner + 38 + 84j, self._game.rules)

    def _point(self, kind: int, button: int) -> None:
        pixel, left = self._pixel, button == pygame.BUTTON_LEFT
        if (session := self.session) is None:
            if self.menu.point_at(pixel, self.size) and left and kind == pygame.MOUSEBUTTONDOWN:
                self._begin_in(self.menu.cities[self.menu.selected])
            return
        layout = self.layout(session)
        if buttons := self.buttons(session):
            # A button needs both halves of a click, so the end of a drag cannot press it.
            under = next((each for each in buttons if each.box.holds(layout.controls.to_map(pixel))), None)
            if left and kind == pygame.MOUSEBUTTONUP and under and under.label == self._pressed:
                under.act()
            if left:
                self._pressed = under.label if under and kind == pygame.MOUSEBUTTONDOWN else ""
        elif session.over:
            session.pointer.cancel()
        elif not session.by_hand:
            if left and kind == pygame.MOUSEBUTTONDOWN:
                session.say("Press A to take the game over")
        elif kind == pygame.MOUSEMOTION:
            session.pointer.move(pixel, layout)
        elif left:
            (session.pointer.press if kind == pygame.MOUSEBUTTONDOWN else session.pointer.release)(
                pixel, layout
            )
        elif button == pygame.BUTTON_RIGHT and kind == pygame.MOUSEBUTTONDOWN:
            session.pointer.press_secondary(pixel, layout)

    def _key(self, key: int) -> None:
        if (session := self.session) is None:
            self.menu.step(key)
            if key in _ENTER:
                self._begin_in(self.menu.cities[self.menu.selected])
        elif key == pygame.K_s:
            self._save()
        elif key == pygame.K_ESCAPE and session.pointer.busy:
            session.pointer.cancel()
        elif key == pygame.K_ESCAPE:
            self._to_menu() if self.standings else self._toggle_help()
        elif key == pygame.K_SPACE and self.standings:
            self._peeking = not self._peeking
        elif buttons := self.buttons(session):
            if key in _ENTER:
                buttons[0].act()
            elif key == pygame.K_r:
                self._restart()
            elif key == pygame.K_a and self.standings:
                self._game_key(session, key)
        else:
            self._game_key(session, key)

    def _game_key(self, session: Session, key: int) -> None:
        if key == pygame.K_SPACE:
            session.paused = not session.paused
        elif key in _SPEEDS and (_SPEEDS[key] <= TOP_HUMAN_SPEED or not session.by_hand):
            session.speed, session.paused = _SPEEDS[key], False
        elif key == pygame.K_a and not session.match.finished:
            session.hand_over()
            self.standings, self._ticks_over = [], 0
            self._watching = self._watching and not session.by_hand
            session.say("You have the game" if session.by_hand else f"Autopilot: {session.name} has the game")
        elif key == pygame.K_h:
            session.hinting = not session.hinting
        elif key == pygame.K_o:
            self._thoughts = not self._thoughts
        elif key in _ENTER:
            session.take_hint()

    def _begin(self, start: Scenario, replaying: bool = False) -> None:
        self._save_latest()
        self.session = Session(start, self._name, self._player, replaying)
        if self._watching and self.session.by_hand:
            self.session.hand_over()
        self.session.speed = 1 if self.session.by_hand else self.config.speed
        self.helping, self.standings, self._ticks_over = False, [], 0

    def _begin_in(self, city: City) -> None:
        number = random.randrange(100_000) if self._seed is None else self._seed
        self._seed = None if self._seed is None else number + 1
        settings = self._game.model_copy(update={"city": city})
        self._begin(Scenario.fresh(settings, game_seeds(self._split, number, 1)[0]))

    def _new_map(self) -> None:
        assert self.session
        self._begin_in(self.session.match.start.city)

    def _restart(self) -> None:
        assert self.session
        self._begin(self.session.match.start, replaying=self.session.playback is not None)

    def _toggle_help(self) -> None:
        self.helping = not self.helping

    def _to_menu(self) -> None:
        self._save_latest()
        self.session = None

    def _end(self, session: Session) -> None:
        match = session.match
        self.standings = [Standing(session.credit, match.score, outcome(match.state).lower())]
        if session.credit != _RIVAL:
            rival = played_by(load_teacher(_RIVAL), match.start)
            self.standings.append(Standing(_RIVAL, rival.score, outcome(rival.state).lower()))
        self.helping = self._peeking = False
        session.pointer.cancel()
        session.say("Space shows the map")
        self._save_latest()

    def _save_latest(self) -> None:
        try:
            self.close()
        except OSError as error:
            assert self.session
            self.session.say(f"Cannot save {self._saves.path}: {error.strerror}", is_refusal=True)

    def _save(self) -> None:
        assert self.session
        try:
            path = self._saves.keep(self.session)
        except OSError as error:
            self.session.say(f"Cannot save {self._saves.path or 'here'}: {error.strerror}", is_refusal=True)
        else:
            self.session.say(f"Saved {path}")
