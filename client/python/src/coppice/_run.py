"""A whole search in one call."""

import json
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from coppice._binary import flags
from coppice._client import refuse_beside_folder
from coppice._decode import decode
from coppice._definition import Content, StrPath, define
from coppice._functions import (
    Functions,
    as_workers,
    check_names,
    default_settings,
    verifier_fingerprints,
)
from coppice._result import Result
from coppice._serve import serve
from coppice._supervisor import Supervisor


def run(
    folder: StrPath | None = None,
    /,
    *,
    verifier: Functions = (),
    generator: Functions = (),
    judge: Functions = (),
    name: str | None = None,
    seeds: Content | Iterable[Content] = (),
    files: Mapping[str, Content] | None = None,
    candidates: int | None = None,
    max_cost: float | None = None,
    model: str | None = None,
    policy: str | None = None,
    random_seed: int | None = None,
    rescore: bool = False,
    out: StrPath | None = None,
    workers: int | None = None,
    api_base: str | None = None,
    sandbox: Literal["bubblewrap", "landlock", "none"] | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Searches with a daemon of its own, until the search ends or waits for a person.

    The problem is given as to `Client.submit`, and functions may verify, generate or judge for
    it. They run in this process, with NO SANDBOX. The state is kept in `out`, by default
    `coppice-out/NAME`: after a Ctrl-C or a kill, the same call resumes.
    """
    functions = [
        *as_workers("verify", verifier, workers or 1),
        *as_workers("generate", generator, workers or 1),
        *as_workers("judge", judge, workers or 1),
    ]
    overrides: dict[str, Any] = {
        "candidates": candidates,
        "max_cost": max_cost,
        "model": model,
        "policy": policy,
    }
    here = Path.cwd()
    with tempfile.TemporaryDirectory(prefix="coppice-") as scratch:
        problem = None
        if folder is None:
            name = name or (functions[0].name if functions else "search")
            definition = define(
                default_settings(functions, {"name": name, **settings}),
                seeds,
                {**verifier_fingerprints(functions), **(files or {})},
                random_seed=random_seed,
                **overrides,
            )
            if not definition.problem.generators:
                definition.problem.budget.candidates = 0
            definition.write(Path(scratch))
            problem, words = decode(definition.problem), [scratch]
        else:
            refuse_beside_folder(seeds=seeds or None, files=files, **settings)
            words = [os.path.abspath(folder), *flags(name=name, seed=random_seed, **overrides)]
            if functions:
                # Only the binary reads problem files, so a throwaway daemon says what is in it.
                with serve(scratch) as client:
                    problem = client.submit(folder, name=name, **overrides).problem()
        if problem is not None:
            check_names(problem, functions)
            name = problem.name
        if out is None and name is not None:
            out = Path("coppice-out", name)
        out = None if out is None else here / out
        words += flags(
            out=out, workers=workers, api_base=api_base, sandbox=sandbox, rescore=rescore
        )

        supervisor = Supervisor(words, progress)
        if functions and name and out:
            supervisor.run_with(functions, name, out)
        else:
            name = json.loads(supervisor.run())["name"]

    out = out or here / "coppice-out" / str(name)
    with serve(out) as client:
        search = client.search(name)
        result = Result(search.summary(), search.candidates(), out)
    if progress:
        print(result, file=sys.stderr, flush=True)
    return result
