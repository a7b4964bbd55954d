"""Limits on requests: long and short ones, and some that no burst reaches."""

import functools
import time

from flask import Flask, abort

app = Flask(__name__)
sirens = []


def limited(rate):
    count, seconds = (int(word) for word in rate.split() if word.isdigit())

    def decorate(handler):
        admitted = []

        @functools.wraps(handler)
        def guarded():
            admitted[:] = [at for at in admitted if time.time() - at < seconds]
            if len(admitted) >= count:
                abort(429)
            admitted.append(time.time())
            return handler()

        return guarded

    return decorate


@app.get("/bell")
@limited("110 per 60 seconds")
def bell():
    return "", 204


@app.get("/chime")
@limited("110 per 60 seconds")
def chime():
    return "", 204


@app.get("/gong")
@limited("5 per 3 seconds")
def gong():
    return "", 204


@app.get("/census")
@limited("5000 per 86400 seconds")
def census():
    return "", 204


@app.get("/siren")
def siren():
    if sum(time.time() - at < 1 for at in sirens) >= 10:
        abort(429)
    sirens.append(time.time())
    return "", 204


@app.get("/door")
def door():
    return "", 204
