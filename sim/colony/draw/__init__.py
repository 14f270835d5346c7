"""Pictures of a colony, on the metro's canvas and in its colours. Nothing here changes a game.

Points are complex numbers, x + iy, and a tile is one map unit wide. `scene.draw_game` is the way in.
"""
