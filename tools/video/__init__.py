"""Videos, animations and pictures of whole games. `recorder.record` is the way in."""
