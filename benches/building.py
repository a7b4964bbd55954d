"""`check` of the example, first and again, against cargo on its port."""

from bench import ROOT, Bench, Ran, compare, median, run


def measure(bench: Bench) -> None:
    for sandbox in bench.sandboxes:
        measure_in(bench, sandbox)


def measure_in(bench: Bench, sandbox: str) -> None:
    folder = bench.folder("billing", copy_of=ROOT / "examples/billing")
    port = folder / "rust/billing"

    def check(*words: str) -> Ran:
        return bench.pyrity(folder, "check", *words, sandbox=sandbox)

    def edit() -> None:
        source = port / "src/fees.rs"
        head, function, rest = source.read_text().partition("pub fn ")
        body = rest.replace("{\n", "{\n    std::hint::black_box(1);\n", 1)
        source.write_text(head + function + body)

    def check_an_edit() -> Ran:
        edit()
        return check("--no-hunt")

    def test_an_edit() -> Ran:
        edit()
        return run("cargo", "test", cwd=port)

    build = run("cargo", "build", cwd=port).seconds
    compare(f"first check, {sandbox}", check().seconds, "cold cargo build", build)
    print(f"check with nothing changed, {sandbox}: {median(check):.2f} s")
    test_an_edit()
    edited = median(check_an_edit, 5)
    compare(f"check after an edit, {sandbox}", edited, "cargo test", median(test_an_edit, 5))
