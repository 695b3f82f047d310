import threading

import pytest

from reviewlens.modelkit.batching import Batcher


def test_a_batch_closes_at_its_size_and_each_caller_gets_its_own_answers():
    batches = []
    batcher = Batcher(lambda items: batches.append(items) or [-i for i in items], size=4, wait=600)
    futures = [batcher.submit([number, number + 1]) for number in (1, 3, 5, 7)]
    assert [f.result(30) for f in futures] == [[-1, -2], [-3, -4], [-5, -6], [-7, -8]]
    assert sorted(batches) == [[1, 2, 3, 4], [5, 6, 7, 8]]
    batcher.close()


def test_a_lone_request_goes_once_it_has_waited():
    batcher = Batcher(list, size=100, wait=0.01)
    assert batcher.submit([1]).result(30) == [1]
    batcher.close()


def test_while_a_batch_is_under_way_the_next_grows_until_it_is_full():
    batches, started, release = [], threading.Event(), threading.Event()

    def work(items):
        batches.append(items)
        started.set()
        return items if items != [0] or release.wait() else []

    batcher = Batcher(work, size=3, wait=0)
    batcher.submit([0])
    assert started.wait(30)
    with pytest.raises(TimeoutError):
        batcher.submit([1]).result(0.05)
    assert batcher.submit([2, 3]).result(30) == [2, 3]
    last = batcher.submit([4])
    release.set()
    assert last.result(30) == [4]
    assert batches == [[0], [1, 2, 3], [4]]
    batcher.close()


def test_a_failed_batch_fails_its_callers_and_not_the_next():
    batcher = Batcher(lambda items: [1 / item for item in items], size=1, wait=0)
    with pytest.raises(ZeroDivisionError):
        batcher.submit([0]).result(30)
    assert batcher.submit([2]).result(30) == [0.5]
    batcher.close()


def test_a_cancelled_request_is_not_worked_on():
    release, seen = threading.Event(), []
    batcher = Batcher(lambda items: seen.extend(items) or (release.wait() and items), 1, 0)
    futures = [batcher.submit([number]) for number in range(4)]
    assert futures[2].cancel()
    release.set()
    batcher.close()
    assert sorted(seen) == [0, 1, 3]


def test_closing_answers_what_was_submitted_and_refuses_more():
    batcher = Batcher(list, size=100, wait=600)
    future = batcher.submit([1])
    batcher.close()
    assert future.result(0) == [1]
    with pytest.raises(RuntimeError, match="closed"):
        batcher.submit([2])
