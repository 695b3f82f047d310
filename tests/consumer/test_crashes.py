"""Faults of the process, the group and the broker. Each ends with an audit."""

import signal
from contextlib import ExitStack

import psutil
import pytest

from tests.kafka.audit import audit
from tests.kafka.hosts import MODES, Serve, attached, get
from tests.kafka.sabotage import POINTS, launcher
from tests.kafka.stream import Stream
from tests.kafka.waiting import until

both_modes = pytest.mark.parametrize("delivery", MODES)


@both_modes
def test_kill_9_between_any_two_stages_loses_nothing(stream, scorer, delivery):
    points = [point for point in POINTS if delivery == "exactly-once" or point != "offsets-sent"]
    with stream.flowing():
        for point in points:
            with Serve(stream, launcher(f"kill:{point}"), delivery=delivery) as doomed:
                assert doomed.wait(120) == -signal.SIGKILL
    with attached(stream, scorer, delivery=delivery):
        found = audit(stream).check(delivery)
    # Proof that the kills met written work: it is there twice, or was aborted.
    written = sum(len(stream.read(t, "read_uncommitted")) for t in (stream.output, stream.dead))
    assert written > found.inputs


def test_the_audit_goes_red_when_offsets_are_committed_before_producing(stream, scorer):
    stream.feed(100)
    with Serve(stream, launcher("commit-first")) as doomed:
        assert doomed.wait(120) == -signal.SIGKILL
    with attached(stream, scorer), pytest.raises(AssertionError, match=r"lost=[1-9]"):
        audit(stream).check("at-least-once")


@both_modes
def test_sigterm_commits_the_work_in_flight_and_leaves_the_group(stream, scorer, delivery):
    stream.feed(6000)
    with Serve(stream, delivery=delivery, session_seconds=120) as serve:
        until(stream.progress)
        serve.stop()
    assert not stream.members()
    written = sum(len(stream.read(t, "read_uncommitted")) for t in (stream.output, stream.dead))
    assert written == stream.progress()
    with attached(stream, scorer, delivery=delivery):
        audit(stream).check("exactly-once")


@both_modes
def test_members_that_join_and_leave_under_load_repeat_nothing(stream, scorer, delivery):
    with attached(stream, scorer, delivery=delivery):
        with stream.flowing(), ExitStack() as others:
            for members in (2, 3):
                others.enter_context(attached(stream, scorer, delivery=delivery))
                until(lambda members=members: len(stream.members()) == members)
                stream.advance()
        audit(stream).check("exactly-once")


@pytest.mark.parametrize(
    ("delivery", "point"),
    [("at-least-once", "encoded"), ("exactly-once", "encoded"), ("exactly-once", "offsets-sent")],
)
def test_a_frozen_member_that_wakes_without_its_partitions_does_no_harm(
    stream, scorer, delivery, point
):
    with ExitStack() as stack:
        with stream.flowing():
            sleeper = stack.enter_context(
                Serve(stream, launcher(f"freeze:{point}"), delivery=delivery)
            )
            until(lambda: psutil.Process(sleeper.pid).status() == psutil.STATUS_STOPPED)
            [sleeper_id] = stream.members()
            stack.enter_context(attached(stream, scorer, delivery=delivery))
            until(lambda: stream.members() not in ([], [sleeper_id]))
            stream.advance(100)
            sleeper.send_signal(signal.SIGCONT)
            until(lambda: len(stream.members()) == 2)
            sleeper.ready()
            stream.advance()
        audit(stream).check(delivery)
        sleeper.stop()


@pytest.mark.parametrize("fault", ["restart", "freeze"])
def test_a_broker_outage_is_waited_out(broker, scorer, fault):
    streams = {delivery: Stream(broker) for delivery in MODES}
    with ExitStack() as stack:
        services = [
            stack.enter_context(attached(stream, scorer, delivery=delivery, session_seconds=4))
            for delivery, stream in streams.items()
        ]
        with ExitStack() as load:
            for stream in streams.values():
                load.enter_context(stream.flowing())
                stream.advance()
            if fault == "restart":
                broker.restart()
            else:
                with broker.frozen():
                    until(lambda: all("do not answer" in str(s.health.reasons) for s in services))
                    assert not any(service.health.ready for service in services)
            for stream in streams.values():
                stream.advance()
        for delivery, stream in streams.items():
            audit(stream).check(delivery)
            assert {record.value() for record in stream.read(stream.dead)} == {b"not JSON"}
        until(lambda: all(service.health.ready for service in services))


def test_an_outage_past_the_deadline_ends_serve_with_an_error(broker, scorer):
    streams = {delivery: Stream(broker) for delivery in MODES}
    with ExitStack() as stack:
        serves = [
            stack.enter_context(Serve(stream, delivery=delivery, retry_seconds=8))
            for delivery, stream in streams.items()
        ]
        for stream in streams.values():
            stack.enter_context(stream.flowing())
            stream.advance()
        with broker.frozen():
            assert [serve.wait(120) for serve in serves] == [1, 1]
        for serve in serves:
            assert serve.log.splitlines()[-1].startswith("Error: gave up after 8 s")
    for delivery, stream in streams.items():
        with attached(stream, scorer, delivery=delivery):
            audit(stream).check(delivery)


def test_a_decoder_that_hangs_ends_serve_with_an_error(broker):
    # As many partitions as asyncio's default executor can have threads.
    stream = Stream(broker, partitions=32)
    stream.send(*({"value": "{}", "partition": at} for at in range(32)))
    with Serve(stream, decoder="tests.kafka.decoders:never_returns", retry_seconds=5) as serve:
        assert serve.wait(120) == 1
        assert "gave up" in serve.log.splitlines()[-1]
    assert not stream.committed()


def test_inference_that_hangs_ends_serve_with_an_error(stream):
    stream.feed(10)
    with Serve(stream, launcher("hang-inference"), retry_seconds=3) as serve:
        assert serve.wait(120) == 1
        assert "gave up" in serve.log.splitlines()[-1]
    assert not stream.committed()


def test_a_stuck_event_loop_fails_the_health_checks(stream):
    with stream.flowing(), Serve(stream, launcher("block:scored")) as serve:
        until(lambda: "stuck" in get(serve.port, "/healthz")[1])
        assert [get(serve.port, path)[0] for path in ("/healthz", "/livez", "/readyz")] == [503] * 3
