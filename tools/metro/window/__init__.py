"""The window of `play` and `watch`. `display.open_window` is the way in, and only it touches a display."""
