import signal
from concurrent.futures import ThreadPoolExecutor

import coppice
import pytest
from support import settled, submit, until


def test_streams_have_no_gap_or_repeat_over_restarts(client, daemon, verifying):
    search = submit(client)
    events, candidates = [], []
    # They wait for the daemon, however impatient their client is.
    with ThreadPoolExecutor() as pool, coppice.Client(daemon.address, patience=0) as reader:
        watched = reader.search()
        readers = [
            pool.submit(lambda: [events.append(each) for each in watched.stream_events()]),
            pool.submit(lambda: [candidates.append(each) for each in watched.stream_candidates()]),
        ]
        for stop in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            seen = len(candidates)
            for x in range(10):
                last = search.owner().add(f"x = {len(search.candidates())}.{x}").candidate_id
            until(lambda seen=seen: len(candidates) > seen)
            daemon.restart(stop)
        settled(search, last)
        search.cancel()
        for each in readers:
            each.result()
    assert events == list(search.stream_events(follow=False))
    assert sorted(each.id for each in candidates) == [*range(1, 32)]


def test_a_cursor_goes_on_and_close_ends_a_reader(client):
    search = submit(client, seeds=["x = 1", "x = 2"])
    whole = list(client.stream_events(follow=False))
    with search.stream_events() as first:
        assert next(first) == whole[0]
    assert list(first) == []

    rest = client.stream_events(after=first.cursor)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(list, rest)
        until(lambda: rest.cursor == whole[-1].cursor)
        rest.close()
    assert read.result() == whole[1:]

    with pytest.raises(coppice.CoppiceError) as caught:
        next(search.stream_events(after=10**9))
    assert caught.value.reason == "invalid_request"
