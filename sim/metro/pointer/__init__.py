"""Playing with a pointer: presses, drags and releases on a picture become moves. No window is involved.

`gestures.Pointer` is the way in.
"""
