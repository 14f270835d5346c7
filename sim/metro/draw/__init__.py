"""Pictures of a game, in the style of a printed transit map. Nothing here opens a window or changes a state.

Points are complex numbers, x + iy, with y growing downward. `scene.draw_game` is the way in.
"""
