import os

import psycopg


def total() -> int:
    with psycopg.connect(os.environ["DATABASE_URL"]) as database:
        return int(database.execute("SELECT sum(cents) FROM account").fetchone()[0])


def open_account(with_gift: bool) -> int:
    with psycopg.connect(os.environ["DATABASE_URL"]) as database:
        cents = 500 if with_gift else 0
        return database.execute("INSERT INTO account (cents) VALUES (%s) RETURNING id", [cents]).fetchone()[0]


def pay(much: bool) -> bool:
    cents = 1000 if much else 10
    try:
        with psycopg.connect(os.environ["DATABASE_URL"]) as database:
            database.execute("UPDATE account SET cents = cents + %s WHERE id = 2", [cents])
            database.execute("UPDATE account SET cents = cents - %s WHERE id = 1", [cents])
    except psycopg.IntegrityError:
        return False
    return True
