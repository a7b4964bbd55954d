//! `plan`, `approve`, `scaffold`, `brief` and `status`.

mod approval;
mod porting;
mod programs;
#[cfg(unix)]
mod repositories;
mod scaffolds;

use std::process::Command;

use serde_json::json;

use crate::fixture::Fixture;

const FEES: &str = "\
from shop.money import cents

def fee(amount: float) -> int:
    return cents(amount) // 50
";

const MONEY: &str = "\
def cents(amount: float) -> int:
    if not 0 <= amount < 1e9:
        raise ValueError(amount)
    return round(amount * 100)
";

/// Two modules, and no config.
fn shop() -> Fixture {
    Fixture::new(&[("shop/__init__.py", ""), ("shop/fees.py", FEES), ("shop/money.py", MONEY)])
}

fn configured_shop() -> Fixture {
    let shop = shop();
    shop.write("pyrity.toml", "# Ours.\n[source]\nroot = \".\"\n");
    shop
}

fn git(fixture: &Fixture, args: &str) -> String {
    let output = Command::new("git")
        .args(["-c", "user.name=Test", "-c", "user.email=test@git.test"])
        .args(args.split(' '))
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .current_dir(fixture.root())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits everything, and gives the commit.
fn commit(fixture: &Fixture) -> String {
    for args in ["init -q -b main", "add .", "commit -qm work"] {
        git(fixture, args);
    }
    git(fixture, "rev-parse HEAD")
}

#[test]
fn a_folder_without_a_config_is_planned_and_left_as_it_was() {
    let shop = shop();
    let (head, before) = (commit(&shop), shop.files("."));
    let plan = shop.run(&["plan", "--json"]).exits(0).json();
    #[rustfmt::skip]
    let rows = [
        ("/format", json!(1)), ("/change_mode", json!("migration")), ("/approved", json!(false)),
        ("/baseline/commit", json!(head)), ("/baseline/languages", json!(["python"])),
        ("/modules/1/path", json!("shop/fees.py")), ("/modules/1/imports", json!(["shop.money"])),
        ("/modules/1/functions/0/name", json!("shop.fees.fee")),
        ("/phases/2/index", json!(2)), ("/phases/2/modules", json!(["shop.fees"])),
    ];
    for (pointer, expected) in rows {
        assert_eq!(plan.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert!(plan["modules"][1]["functions"][0]["vectors"].as_u64() > Some(5));
    let elsewhere = Fixture::new(&[]);
    assert_eq!(elsewhere.run(&["plan", shop.root().as_str(), "--json"]).json(), plan);
    assert_eq!(shop.run(&["plan", "shop", "--json"]).json()["digest"], plan["digest"]);
    assert_eq!(shop.files("."), before);
    assert!(!shop.path(".pyrity").exists() && elsewhere.files(".").is_empty());
}

#[test]
fn options_reach_the_plan_and_bad_ones_are_named() {
    let shop = configured_shop();
    let plan = shop.run(&["plan", "--json", "--parallel", "1"]).json();
    assert_eq!(plan["phases"][1]["batches"], json!([["port:shop"], ["port:shop.money"]]));
    shop.append("pyrity.toml", "[module.\"shop.money\"]\nrust = \"shop::base::cash\"\n");
    let contract = shop.run(&["plan", "--contract"]).json();
    assert_eq!(contract["subtasks"][3]["files_to_create"], json!(["rust/shop/src/base/cash.rs"]));
    for (args, words) in [
        (&["plan", "nowhere"][..], "nowhere does not exist"),
        (&["plan", "--waive", "language-reconciled"], "needs a reason"),
        (&["plan", "--waive", "language=why"], "language-reconciled"),
        (&["plan", "--ref=--upload-pack=x"], "branch or tag"),
        (&["brief", "shop.fee"], "did you mean `shop.fees`?"),
    ] {
        shop.run(args).exits(2).says(words);
    }
}
