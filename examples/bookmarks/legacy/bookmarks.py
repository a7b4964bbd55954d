"""Bookmarks, each of which only its owner may see."""

import os
import secrets
from typing import Any

import psycopg
from flask import Flask, abort, g, request

app = Flask(__name__)


def query(sql: str, *values: object) -> list[tuple[Any, ...]]:
    if "database" not in g:
        g.database = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    rows: list[tuple[Any, ...]] = g.database.execute(sql, values).fetchall()
    return rows


def current_user() -> int:
    header = request.headers.get("Authorization", "")
    users = query("SELECT id FROM users WHERE 'Bearer ' || token = %s", header)
    return int(users[0][0]) if users else abort(401)


@app.post("/users")
def sign_up() -> tuple[dict[str, object], int]:
    name, token = request.get_json()["name"], secrets.token_hex(16)
    if not isinstance(name, str):
        abort(400)
    sql = "INSERT INTO users (name, token) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING id"
    if not query(sql, name, token):
        return {"error": "that name is taken"}, 409
    return {"token": token}, 201


@app.post("/bookmarks")
def add() -> tuple[dict[str, object], int]:
    owner, url = current_user(), request.get_json()["url"]
    if not url.startswith("https://"):
        return {"error": "that is no HTTPS address"}, 400
    [(number,)] = query("INSERT INTO bookmarks VALUES (DEFAULT, %s, %s) RETURNING id", owner, url)
    return {"id": number}, 201


@app.get("/bookmarks/<int:bookmark_id>")
def show(bookmark_id: int) -> dict[str, object]:
    sql = "SELECT url FROM bookmarks WHERE id = %s AND owner = %s"
    found = query(sql, bookmark_id, current_user())
    return {"id": bookmark_id, "url": found[0][0]} if found else abort(404)
