//! The mode, scope, footprint and checks that a goal leads to.

use pyrity_planner::migration::Plan;

use super::{Folder, SHOP, joined};

const PAYMENTS: &str = "shop.payments shop.payments._fees shop.payments.charge";

fn verdict(plan: &Plan) -> String {
    let failed = plan.blockers().map(|check| check.name.to_string());
    joined([plan.change_mode.to_string(), plan.status.to_string()].into_iter().chain(failed))
}

#[test]
fn the_goal_and_the_repository_decide_the_mode() {
    let (shop, empty) = (Folder::new(SHOP), Folder::new("== README.md\nSoon."));
    let fresh = Folder::new("== main.py\ndef main():\n    print('Hello')");
    let go = Folder::new("== fees.go\npackage fees\nfunc LateFee() int { return 1 }");
    #[rustfmt::skip]
    let rows = [
        (&shop, "", "migration DONE_WITH_CONCERNS"),
        (&shop, "Port this service to Rust.", "migration DONE_WITH_CONCERNS"),
        (&shop, "rewrite payments in Go", "migration DONE_WITH_CONCERNS"),
        (&shop, "fix rounding in cents", "modify DONE"),
        (&shop, "make orders go faster", "modify DONE"),
        (&shop, "rewrite orders in Python", "modify DONE"),
        (&shop, "add a Rust command for orders", "modify BLOCKED language-reconciled"),
        (&shop, "rewrite orders from Java to Rust", "modify BLOCKED language-reconciled"),
        (&shop, "improve things", "modify BLOCKED change-footprint-surfaced"),
        (&shop, "rewrite invoices from Python to Rust", "migration BLOCKED change-footprint-surfaced"),
        (&shop, "port payments and shop.refunds to Rust", "migration NEEDS_CONTEXT"),
        (&shop, "delete the database", "modify DONE_WITH_CONCERNS"),
        (&empty, "", "greenfield NEEDS_CONTEXT"),
        (&empty, "build a ledger in Rust", "greenfield DONE"),
        (&empty, "rewrite payments from Python to Rust", "greenfield BLOCKED language-reconciled"),
        (&fresh, "build a ledger in Rust", "greenfield DONE"),
        (&go, "", "modify BLOCKED change-footprint-surfaced"),
        (&go, "fix LateFee", "modify DONE"),
    ];
    for (folder, goal, expected) in rows {
        assert_eq!(verdict(&folder.plan(goal)), expected, "{goal}");
    }
}

#[test]
fn a_migration_covers_what_the_goal_names_and_its_private_imports() {
    let shop = Folder::new(SHOP);
    #[rustfmt::skip]
    let rows = [
        ("rewrite payments from Python to Rust", PAYMENTS),
        ("Migrate the legacy Python payments package to Rust for faster orders", PAYMENTS),
        ("from Python to Rust: src/shop/payments/", PAYMENTS),
        ("port `charge_card` to Rust", "shop.payments._fees shop.payments.charge"),
        ("port money.py and stock to rust", "shop.money shop.stock"),
        ("port shop to Rust except payments, api and worker", "shop shop.money shop.orders shop.stock"),
    ];
    for (goal, expected) in rows {
        let plan = shop.plan(goal);
        let scope = plan.modules.iter().filter(|module| module.in_scope);
        assert_eq!(joined(scope.map(|module| &module.name)), expected, "{goal}");
    }
}

#[test]
fn a_modify_plan_stops_at_the_footprint_and_its_blast_radius() {
    let shop = Folder::new(SHOP);
    #[rustfmt::skip]
    let rows = [
        ("fix `charge_card` and `refund_card`", "src/shop/payments/charge.py:[[5, 7]] | refund_card |  | shop.orders:1 shop.api:2 shop.stock:2 Dockerfile:2 chart/storefront:2 Deployment/storefront:2 service/web:2 helm_release.storefront:2"),
        ("remove the jobs queue", "infra/main.tf:[[5, 7]] |  | aws_sqs_queue.jobs:severe | aws_lambda_function.jobs:1 output.handler_arn:2"),
        ("resize aws_db_instance.main", "infra/main.tf:[[17, 19]] |  | aws_db_instance.main:mild | "),
        ("replace nightly-settings", "k8s/nightly.yaml:[[1, 6]] |  | ConfigMap/nightly-settings:severe | CronJob/nightly:1"),
        ("remove cache from web", "compose.yaml:[[2, 4], [5, 6]] |  | service/web:mild service/cache:severe | "),
    ];
    for (goal, expected) in rows {
        let plan = shop.plan(goal);
        let map = &plan.file_map;
        let severity = |severe| if severe { "severe" } else { "mild" };
        let parts = [
            joined(map.modify.iter().map(|file| format!("{}:{:?}", file.path, file.ranges))),
            joined(&map.absent),
            joined(
                map.resources.iter().map(|own| format!("{}:{}", own.address, severity(own.severe))),
            ),
            joined(map.blast_radius.iter().map(|own| format!("{}:{}", own.name, own.distance))),
        ];
        assert_eq!(parts.join(" | "), expected, "{goal}");
        assert!(plan.phases.is_empty() && map.create.is_empty());
    }
}
