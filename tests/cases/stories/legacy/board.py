"""Notes in memory, for users who sign up. No field has a usual name."""

import collections
import itertools
import time

from flask import Flask, abort, request

PAGE = 3
PASSWORDS = {}
app = Flask(__name__)
failures, sessions, notes, numbers = collections.Counter(), {}, {}, itertools.count(1)


def field(name):
    return request.form.get(name, "")


def user():
    name, end = sessions.get(request.cookies.get("session")) or abort(401)
    return name if time.time() < end else abort(401)


def own():
    name = user()
    return {number: title for number, (owner, title) in notes.items() if owner == name}


@app.post("/join")
def join():
    name = request.form.get("who", "")
    if name in PASSWORDS:
        abort(409)
    PASSWORDS[name] = request.form.get("phrase", "")
    return "", 204


@app.post("/login")
def login():
    name = request.form.get("who")
    if failures[name] >= 5:
        abort(429)
    if name not in PASSWORDS or PASSWORDS[name] != request.form.get("phrase"):
        failures[name] += 1
        abort(401)
    key = f"s{len(sessions)}"
    sessions[key] = name, time.time() + 3600
    return "", 204, {"Set-Cookie": f"session={key}; HttpOnly"}


@app.post("/logout")
def logout():
    user()
    sessions[request.cookies["session"]] = None
    return "", 204, {"Set-Cookie": "session=; Max-Age=0"}


@app.get("/name")
def own_name():
    return {"name": user()}


@app.get("/seen")
def seen():
    user()
    return "", 204


@app.get("/me")
def me():
    return {"notes": len(own())}


@app.post("/notes")
def add():
    name, title = user(), field("title")
    if len(title) > 17:
        abort(400)
    notes[number := next(numbers)] = name, title
    return {"id": number}, 201


@app.get("/notes")
def first_page():
    return list(own().values())[:PAGE]


@app.get("/notes/<int:note_id>")
def show(note_id):
    return {"title": own()[note_id]} if note_id in own() else abort(404)


@app.delete("/notes/<int:note_id>")
def remove(note_id):
    if note_id not in own():
        abort(404)
    del notes[note_id]
    return {"left": len(own())}
