"""A session that lives in its cookie, a limit on requests, settings, and a count that is saved at the end."""

import atexit
import json
import os
import time
from pathlib import Path

from flask import Flask, abort, session

VOLUMES = {"calm": 0, "firm": 1, "shouting": 2}
FEE = int(os.environ.get("DESK_FEE", "30"))
GREETING = os.environ.get("DESK_GREETING", "hello")
STAGE = os.environ.get("DESK_STAGE", "live")
TONE = os.environ.get("DESK_TONE", "calm")
RATE = json.loads(Path("rate.json").read_text())["rate"]
IS_OPEN = not Path("closed").exists()
app = Flask(__name__)
app.secret_key = "desk"
app.config["TABLES"] = {"inside": 4}
app.config.from_prefixed_env()
pings, brews, roasts, rings = [], [], [], []
tin = [None] * int("150 per day".split()[0])


@atexit.register
def save():
    if pings:
        Path("pings").write_text(str(len(pings)))


@app.post("/login")
def login():
    session.permanent, session["known"] = True, True
    return "", 204


@app.post("/logout")
def logout():
    session.clear()
    return "", 204


@app.get("/who")
def who():
    return {"known": "known" in session}


@app.get("/seat")
def seat():
    return {"seat": 1 if "known" in session else 0}


@app.get("/locker")
def locker():
    return ("", 204) if "known" in session else abort(401)


@app.get("/ping")
def ping():
    if sum(time.time() - at < 60 for at in pings) >= 2:
        abort(429)
    pings.append(time.time())
    return "", 204


@app.get("/tea")
def tea():
    if not brews or time.monotonic() - brews[-1] > 600:
        brews.append(time.monotonic())
    return {"pot": len(brews)}


@app.get("/coffee")
def coffee():
    if not roasts or time.time() - roasts[-1] >= 45:
        roasts.append(time.time())
    return {"roast": len(roasts)}


@app.get("/bell")
def bell():
    if sum(time.time() - at < 60 for at in rings) >= 2 * 60:
        abort(429)
    rings.append(time.time())
    return "", 204


@app.get("/biscuit")
def biscuit():
    if not tin:
        abort(429)
    tin.pop()
    return "", 204


@app.get("/fee")
def fee():
    return {"fee": FEE}


@app.get("/greeting")
def greeting():
    return {"greeting": GREETING}


@app.get("/rate")
def rate():
    return {"rate": RATE}


@app.get("/tables")
def tables():
    return {"tables": app.config["TABLES"]["inside"]}


@app.get("/hours")
def hours():
    return {"open": IS_OPEN}


@app.get("/tone")
def tone():
    return {"loud": VOLUMES.get(TONE, 0) > 1}


if STAGE == "rehearsal":

    @app.get("/prompt")
    def prompt():
        return "", 204


if os.environ.get("DESK_DEBUG") == "1":

    @app.get("/debug")
    def debug():
        return {"debug": True}
