import coppice
import pytest
from support import example, number, submit


def test_the_manuals_loop(capsys):
    exec(example("Ask and tell"), {"coppice": coppice})
    assert int(capsys.readouterr().out) > 0
    with coppice.serve("out") as client:
        assert client.search().summary().counts.generated == 20


def test_a_batch_is_answered_in_any_order_over_a_restart(client, daemon):
    search = submit(client, seeds=["x = 1", "x = 2", "x = 3"], candidates=0)
    with search.driver(verifier="number", slots=3) as driver:
        batch = [driver.ask() for _ in range(3)]
        assert driver.ask(timeout=0.05) is None
        with pytest.raises(ValueError, match="a verifier returns"):
            batch[0].tell("good")
        daemon.kill()
        with pytest.raises(coppice.UnavailableError):
            driver.ask(timeout=0.05)
        daemon.start()
        ids = [task.tell(number(task.verification.content)) for task in reversed(batch)]
        assert driver.ask() is None
    assert (ids, search.summary().state, search.best().score) == ([3, 2, 1], "finished", 3)


def test_closing_gives_back_what_was_not_answered(client):
    search = submit(client)
    with search.driver(verifier="number", lease_ttl=86400) as driver:
        first = driver.ask()
    with search.driver(verifier="number") as driver:
        assert driver.ask().id == first.id
