//! Well-known packages, by the part that they play in a stack.

#[derive(Debug, Clone, Copy)]
pub(super) enum Role {
    Framework,
    Database,
    Cloud,
    Linter,
}

use Role::{Cloud, Database, Framework, Linter};

#[rustfmt::skip]
const BY_OWN_NAME: &[(Role, &[&str])] = &[
    (Framework, &[
        "django", "flask", "fastapi", "starlette", "aiohttp", "tornado", "sanic", "falcon", "pyramid", "litestar", "celery",
        "click", "typer", "pydantic", "streamlit", "scrapy", "axum", "actix-web", "rocket", "tokio", "express", "react", "next", "vue",
    ]),
    (Database, &["sqlalchemy", "alembic", "peewee", "redis", "elasticsearch", "duckdb", "sqlx", "diesel", "prisma"]),
    (Cloud, &["kubernetes"]),
    (Linter, &["ruff", "flake8", "pylint", "mypy", "pyright", "black", "isort", "bandit", "eslint", "prettier"]),
];

/// A name that ends in `-` stands for all that start with it.
#[rustfmt::skip]
const BY_PRODUCT: &[(Role, &str, &[&str])] = &[
    (Database, "postgresql", &["psycopg", "psycopg2", "psycopg2-binary", "asyncpg", "pg8000", "pg", "tokio-postgres"]),
    (Database, "mysql", &["pymysql", "mysqlclient", "mysqldb", "aiomysql", "mysql", "mysql-"]),
    (Database, "sqlite", &["sqlite3", "aiosqlite", "rusqlite"]),
    (Database, "oracle", &["oracledb", "cx-oracle"]),
    (Database, "mongodb", &["pymongo", "motor", "mongoengine", "mongodb", "mongoose"]),
    (Database, "cassandra", &["cassandra", "cassandra-driver"]),
    (Database, "memcached", &["pymemcache", "pylibmc"]),
    (Cloud, "aws", &["boto3", "botocore", "aioboto3", "aws-", "@aws-"]),
    (Cloud, "google-cloud", &["google-cloud", "google-cloud-", "@google-cloud-", "firebase-admin"]),
    (Cloud, "azure", &["azure", "azure-", "@azure-"]),
];

/// The role of a distribution or an imported module, and the name to show for it.
pub(super) fn role(package: &str) -> Option<(Role, &'static str)> {
    let whole = package.to_lowercase().replace(['_', '.', '/'], "-");
    let top = package.split('.').next().unwrap_or(package);
    let top = top.to_lowercase().replace('_', "-");
    let fits = |name: &&str| {
        *name == top || *name == whole || (name.ends_with('-') && whole.starts_with(name))
    };
    let mut own = BY_OWN_NAME.iter();
    let own = own.find_map(|(role, names)| Some((*role, names.iter().copied().find(fits)?)));
    own.or_else(|| {
        let mut products = BY_PRODUCT.iter();
        let found = products.find(|(.., names)| names.iter().any(fits));
        found.map(|(role, product, _)| (*role, *product))
    })
}
