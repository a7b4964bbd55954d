"""`plan` on Django, against a bare parse and against ruff."""

from bench import Bench, Ran, compare, median, remove, run


def measure(bench: Bench) -> None:
    folder = bench.folder("django")
    source = folder / "legacy"
    bench.pip("install", "--no-deps", "--no-compile", "--target", source, "django==5.2")
    (folder / "pyrity.toml").write_text('[source]\nroot = "legacy"\n')

    def cold() -> Ran:
        remove(folder / ".pyrity")
        return bench.pyrity(folder, "plan", "--json")

    def after_an_edit() -> Ran:
        with (source / "django/utils/text.py").open("a") as file:
            file.write("# edited\n")
        return bench.pyrity(folder, "plan", "--json")

    bare = median(lambda: run(bench.binary.parent / "examples/bare_parse", source), 5)
    ruff = median(lambda: run(bench.tools / "ruff", "analyze", "graph", cwd=source), 5)
    first = median(cold, 5)
    compare("plan, cold", first, "bare parse", bare)
    compare("plan, cold", first, "ruff analyze graph", ruff)
    compare("plan after an edit", median(after_an_edit, 5), "ruff analyze graph", ruff)
