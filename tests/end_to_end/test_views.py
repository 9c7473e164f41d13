"""The reads that dashboards rest on."""

import pytest
from stranger import Api

GENERATE, VERIFY = "ROLE_GENERATE", "ROLE_VERIFY"
PENDING, PASSED, FAILED, DUPLICATE, VETOED = 1, 2, 3, 4, 6


@pytest.fixture
def api(coppice):
    coppice.serve()
    return Api(coppice.address)


def imported(x, *parents):
    fields = {"problem": "p", "content": f"x = {x}", "parent_ids": parents}
    return {"candidate": fields | {"imported": {"metrics": {"score": x}}}}


def decide(api, kind, **fields):
    api.Decide(problem="p", decision={"kind": f"DECISION_KIND_{kind}", "who": "owner", **fields})


class Copy:
    """What a dashboard keeps."""

    def __init__(self, api):
        self.api, self.cursor, self.nodes = api, 0, {}

    def update(self):
        """Returns the ids that were sent, once the copy has been held to the candidates."""
        page = self.api.ListNodes(problem="p", after_cursor=self.cursor)
        self.cursor = page.cursor
        for id, *node in zip(page.ids, page.parent_ids, page.statuses, page.scores, strict=True):
            self.nodes[id] = node
        assert self.nodes == {
            each.id: [each.parent_ids[0] if each.parent_ids else 0, each.status, each.score]
            for each in self.api.ListCandidates(problem="p").candidates
        }
        return list(page.ids)


def test_a_copy_of_the_nodes_follows_every_change(api):
    api.submit(generators=[])
    copy, verifier = Copy(api), api.worker(VERIFY)
    assert copy.update() == []
    for x, parents in ((1, ()), (2, (1,)), (3, (2,)), (4, (1,))):
        api.SubmitCandidates([imported(x, *parents)])
    assert copy.update() == [1, 2, 3, 4]
    assert copy.update() == []

    api.SubmitCandidate(problem="p", content="x = 9")
    assert copy.update() == [5] and copy.nodes[5][1] == PENDING
    verifier.score(failure={"kind": "FAILURE_KIND_INVALID"})
    assert copy.update() == [5] and copy.nodes[5][1] == FAILED
    decide(api, "VETO", candidate_id=2, descendants=True)
    assert copy.update() == [2, 3] and copy.nodes[3][1] == VETOED
    api.SubmitCandidate(problem="p", content="x = 1  # again")
    assert copy.update() == [6] and copy.nodes[6][1] == DUPLICATE
    decide(api, "OVERRULE", candidate_id=6)
    assert copy.update() == [6] and copy.nodes[6][1] == PENDING

    api.SubmitProblem(
        problem={"name": "p", "statement": "Raise x.", "stages": [{"worker": "other"}]}
        | {"candidate": {"suffix": ".py"}},
        rescore=True,
    )
    assert 1 in copy.update() and copy.nodes[1][1] == PENDING
    assert api.reason("ListNodes", problem="p", after_cursor=10**9) == "INVALID_REQUEST"
    assert api.reason("ListNodes", problem="q") == "PROBLEM_NOT_FOUND"


def test_the_funnel_says_where_candidates_were_lost(api):
    stages = [{"name": name, "worker": "mine"} for name in ("quick", "slow")]
    api.submit(stages=stages, budget={"candidates": 9}, search={"policy": "best_of_n"})
    generator, verifier = api.worker(GENERATE), api.worker(VERIFY)

    def answer(**proposal):
        usage = {"input_tokens": 10, "output_tokens": 1, "cost_usd": 0.5}
        generator.report(generator.acquire(), proposal=proposal, usage=usage)

    answer(failure={"kind": "FAILURE_KIND_NO_EDIT"})
    for x, failures in ((1, ["TIMEOUT"]), (2, [None, "CRASH"]), (3, [None] * 2), (4, [None] * 2)):
        answer(content=f"x = {x}")
        api.GetFunnel(problem="p")
        for kind in failures:
            verifier.score(**({"failure": {"kind": f"FAILURE_KIND_{kind}"}} if kind else {}))
    answer(content="x = 4  # again")
    answer(content="x = 7")
    decide(api, "VETO", candidate_id=4)

    funnel = api.GetFunnel(problem="p")
    assert [(s.name, s.is_stage, s.entered, s.lost, s.failures) for s in funnel.steps] == [
        ("answer", False, 6, 1, {"no_edit": 1}),
        ("duplicate", False, 5, 1, {}),
        ("quick", True, 4, 1, {"timeout": 1}),
        ("slow", True, 3, 1, {"crash": 1}),
        ("veto", False, 2, 1, {}),
    ]
    assert funnel.passed == 1
    (harvest,) = funnel.generators.values()
    assert (harvest.candidates, harvest.passed, harvest.spent.cost_usd) == (6, 1, 3)
    assert funnel.operators["draft"].spent.input_tokens == 60
    assert list(api.ListNodes(problem="p").tokens) == [11] * 7


def test_workers_and_queues_are_listed(api):
    api.submit(generators=[])
    workers = [api.worker(VERIFY, slots=2) for _ in range(3)]
    for x in range(4):
        api.SubmitCandidate(problem="p", content=f"x = {x}")
    workers[0].acquire()
    first = api.ListWorkers(page_size=2)
    rest = api.ListWorkers(page_size=2, page_token=first.next_page_token)
    listed = [(each.name, each.slots, each.busy) for each in (*first.workers, *rest.workers)]
    assert listed == sorted((each.id["name"], 2, each is workers[0]) for each in workers)
    assert [(queue.problem, queue.waiting, queue.leased) for queue in first.queues] == [("p", 3, 1)]
    assert not rest.queues and not rest.next_page_token


def test_a_problem_has_a_cursor_of_its_own(api):
    api.submit()
    cursor = api.GetCursor(problem="p").cursor
    api.submit("q")
    assert api.GetCursor(problem="p").cursor == cursor < api.GetCursor().cursor
    api.PauseProblem(problem="p")
    assert api.GetCursor(problem="p").cursor == api.GetCursor().cursor
