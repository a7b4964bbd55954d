"""`plan` on Django, against a bare parse and against ruff."""

import itertools

from bench import Bench, Ran, compare, median, remove, run


def measure(bench: Bench) -> None:
    folder = bench.folder("django")
    source = folder / "legacy"
    bench.pip("install", "--no-deps", "--no-compile", "--target", source, "django==5.2")
    (folder / "pyrity.toml").write_text('[source]\nroot = "legacy"\n')

    def cold() -> Ran:
        remove(folder / ".pyrity")
        return bench.pyrity(folder, "plan", "--json")

    edited = source / "django/utils/text.py"
    turns = itertools.count()

    def after_editing_a_body() -> Ran:
        line = "    s = str(name).strip()"
        before, found, after = edited.read_text().partition(line)
        assert found
        edited.write_text(f"{before}    name = name or {next(turns)}\n{found}{after}")
        return bench.pyrity(folder, "plan", "--json")

    def after_adding_a_function() -> Ran:
        with edited.open("a") as file:
            file.write(f"def added_{next(turns)}(text: str): ...\n")
        return bench.pyrity(folder, "plan", "--json")

    bare = median(lambda: run(bench.binary.parent / "examples/bare_parse", source), 5)
    ruff = median(lambda: run(bench.tools / "ruff", "analyze", "graph", cwd=source), 5)
    first = median(cold, 5)
    compare("plan, cold", first, "bare parse", bare)
    compare("plan, cold", first, "ruff analyze graph", ruff)
    for work, step in [
        ("plan after editing a function's body", after_editing_a_body),
        ("plan after adding a function", after_adding_a_function),
    ]:
        compare(work, median(step, 5), "ruff analyze graph", ruff)
