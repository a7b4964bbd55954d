"""`plan` on Django and SQLAlchemy, against a bare parse and against ruff."""

import itertools

from bench import Bench, Ran, compare, median, remove, run


def measure(bench: Bench) -> None:
    for package, file, line in [
        ("django==5.2", "django/utils/text.py", "    s = str(name).strip()"),
        ("sqlalchemy==2.0.41", "sqlalchemy/engine/url.py", "    m = pattern.match(name)"),
    ]:
        print(package)
        measure_on(bench, package, file, line)


def measure_on(bench: Bench, package: str, file: str, line: str) -> None:
    """`line` lies in the body of a function that has a `name`."""
    folder = bench.folder(package.partition("=")[0])
    source = folder / "legacy"
    bench.pip("install", "--no-deps", "--no-compile", "--target", source, package)
    (folder / "pyrity.toml").write_text('[source]\nroot = "legacy"\n')

    def cold() -> Ran:
        remove(folder / ".pyrity")
        return bench.pyrity(folder, "plan", "--json")

    edited = source / file
    turns = itertools.count()

    def after_editing_a_body() -> Ran:
        before, found, after = edited.read_text().partition(line)
        assert found
        edited.write_text(f"{before}    name = name or {next(turns)}\n{found}{after}")
        return bench.pyrity(folder, "plan", "--json")

    def after_adding(definition: str) -> Ran:
        edited.write_text(edited.read_text() + definition.format(next(turns)))
        return bench.pyrity(folder, "plan", "--json")

    bare = median(lambda: run(bench.binary.parent / "examples/bare_parse", source), 5)
    ruff = median(lambda: run(bench.tools / "ruff", "analyze", "graph", cwd=source), 5)
    first = median(cold, 5)
    compare("plan, cold", first, "bare parse", bare)
    compare("plan, cold", first, "ruff analyze graph", ruff)
    for work, step in [
        ("plan after editing a function's body", after_editing_a_body),
        ("plan after adding a function", lambda: after_adding("def added_{}(text: str): ...\n")),
        ("plan after adding a constant", lambda: after_adding("ADDED_{} = 1\n")),
    ]:
        compare(work, median(step, 5), "ruff analyze graph", ruff)
