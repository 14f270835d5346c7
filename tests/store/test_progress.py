"""Progress stays off stdout, and its scalars reach TensorBoard."""

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from headway.store.progress import Progress


def test_a_resumed_stage_hides_the_scalars_logged_after_its_checkpoint(tmp_path, capsys):
    for done, values in [(0, [1, 2, 3, 4]), (2, [30])]:
        with Progress("train", 4, tmp_path, done) as progress:
            for value in values:
                progress.advance()
                progress.log({"score": value})
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("score")
    assert [(event.step, event.value) for event in logged] == [(1, 1), (2, 2), (3, 30)]
    assert capsys.readouterr().out == ""
