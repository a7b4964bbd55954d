"""One round of the porting loop: `check --only` of an edited function, against `cargo test`."""

import itertools
import sys

from bench import ROOT, Bench, Ran, compare, median, run

FUNCTION = "billing.fees.late_fee"
HEAD = "pub fn late_fee(owed: i64, days_late: i64) -> i64 {\n"


def measure(bench: Bench) -> None:
    for sandbox in bench.sandboxes:
        measure_in(bench, sandbox)


def measure_in(bench: Bench, sandbox: str) -> None:
    folder = bench.folder("loop", copy_of=ROOT / "examples/billing")
    port = folder / "rust/billing"
    source = port / "src/fees.rs"
    original = source.read_text()
    edits = itertools.count()

    def edit() -> None:
        """Each edit is new, so that no cache has seen it, and none changes a result."""
        statement = f"    std::hint::black_box({next(edits)});\n"
        source.write_text(original.replace(HEAD, HEAD + statement))

    def check(*words: str) -> Ran:
        edit()
        ran = bench.pyrity(folder, "check", "--only", FUNCTION, *words, sandbox=sandbox)
        if "This part meets the gate" not in ran.stdout or ("Hunting" in ran.stderr) == bool(words):
            sys.exit(f"this is not the round that was to be timed:\n{ran.stderr}{ran.stdout}")
        return ran

    def test() -> Ran:
        edit()
        return run("cargo", "test", cwd=port)

    bench.pyrity(folder, "check", sandbox=sandbox)
    test()
    tested = median(test, 5)
    compare(f"check --only after an edit, {sandbox}", median(check, 5), "cargo test", tested)
    replayed = median(lambda: check("--no-hunt"), 5)
    compare(f"the same with --no-hunt, {sandbox}", replayed, "cargo test", tested)
