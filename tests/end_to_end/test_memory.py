"""Lessons, from a failure to the next prompt and to the owner."""

from harness import program
from scripted_model import fenced

RUN = ("--model", "m", "--workers", 1, "--candidates")


def memory(coppice, *words):
    return coppice.json("memory", "--db", "out", *words)


def test_like_failures_are_one_lesson_with_its_mend(coppice, model):
    coppice.problem(search={"policy": "refine"})
    model.play(
        "Approach: lookup\n" + fenced(program("[1][7]")),
        "Approach: table\n" + fenced(program("[1, 2][9]")),
        "Idea: stay inside the list\n" + fenced(program("[1, 2][1]")),
    )
    coppice.run(*RUN, 4)
    found = memory(coppice)
    (lesson,) = found["lessons"]
    assert (lesson["count"], lesson["approaches"]) == (2, ["lookup", "table"])
    assert "+x = [1, 2][1]" in lesson["mend"]["change"]
    assert "the approach `table`" in [finding["message"] for finding in found["findings"]]
    assert "list index out of range" in model.prompt(3)
    assert "Mended by: stay inside the list" in model.prompt(3)


def test_an_owner_adds_pins_searches_and_retires(coppice, model):
    coppice.problem(program(1) + "result = {'score': x, 'ruled_out': ['x is even']}\n")
    coppice.run(*RUN, 0)
    (note,) = memory(coppice, "--add", "不要使用递归", "--pinned")["lessons"]
    assert memory(coppice, "--search", "递归")["lessons"] == [note]
    coppice.run(*RUN, 1)
    assert "不要使用递归" in model.prompt(0) and "Ruled out: x is even" in model.prompt(0)
    memory(coppice, "--retire", note["id"])
    coppice.run(*RUN, 2)
    assert "递归" not in model.prompt(1)
    assert "[retired] 不要使用递归" in coppice("memory", "--all", "--db", "out").stdout
    assert "no lesson 99" in coppice("memory", "--pin", 99, "--db", "out", status=2).stderr


def test_a_namespace_shares_its_lessons(coppice, model):
    for name, namespace, x in [("a", "one", "1 / 0"), ("b", "one", 2), ("c", "two", 2)]:
        coppice.problem(name=name, memory={"namespace": namespace})
        model.script = lambda _, x=x: fenced(program(x))
        coppice.run(*RUN, 1)
    assert ["ZeroDivisionError" in model.prompt(i) for i in range(3)] == [False, True, False]


def test_advice_is_a_paid_task_that_reaches_later_prompts(coppice, model):
    coppice.problem(memory={"advice": {"every": 2}})

    def script(number):
        if "Condense" in model.prompt(number - 1):
            return "Never divide by zero."
        return fenced(program(f"{number} / 0"))

    model.script = script
    coppice.run(*RUN, 8)
    prompts = [model.prompt(i) for i in range(len(model.requests))]
    assert any("Condense" in prompt and "ZeroDivisionError" in prompt for prompt in prompts)
    assert any("Advice: Never divide by zero." in prompt for prompt in prompts)
    summary = coppice.json("status", "--db", "out")
    assert summary["counts"]["generated"] == 8 < summary["spent"]["input_tokens"] / 100
