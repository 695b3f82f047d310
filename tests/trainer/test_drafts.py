from reviewlens.trainer.drafts import drafting


def test_a_draft_that_a_kill_left_behind_is_cleared_by_the_next(tmp_path):
    (tmp_path / ".reviewlens-model.part").write_bytes(b"half of a checkpoint")
    with drafting(tmp_path / "model.pt", "model") as stream:
        stream.write(b"whole")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"model.pt": b"whole"}
