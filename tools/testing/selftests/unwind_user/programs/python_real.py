# SPDX-License-Identifier: GPL-2.0
"""usage: python_real.py numpy | load SOCKET, or gunicorn python_real:app"""

import signal
import socket
import sqlite3
import sys

import flask

PAGE = """<ul>{% for row in rows %}
<li><a href="{{ url_for('item', number=row[0]) }}">{{ row[1] | title }}</a>
{% endfor %}</ul>"""
app = flask.Flask(__name__)


def query(limit):
    with sqlite3.connect(":memory:") as database:
        database.create_function("label", 1, lambda n: f"item <{n}>")
        return database.execute(
            "with recursive c(n) as (select 1 union all select n + 1 from c "
            "limit ?) select n, label(n) from c", (limit,)).fetchall()


@app.get("/")
def index():
    return flask.render_template_string(PAGE, rows=query(20))


@app.get("/item/<int:number>")
def item(number):
    return flask.jsonify(dict(query(number)))


def load(path):
    while True:
        for page in b"/", b"/item/50", b"/none":
            with socket.socket(socket.AF_UNIX) as server:
                server.connect(path)
                server.sendall(b"GET %s HTTP/1.0\r\n\r\n" % page)
                while server.recv(65536):
                    pass


def compute():
    import numpy as np
    data = np.random.default_rng(1).normal(size=(60, 60))
    for turn in range(10**9):
        np.linalg.svd(data @ data.T)
        np.fft.fft2(data)
        np.percentile(data, [5, 95], axis=0)
        np.apply_along_axis(lambda row: np.polyfit(row, row, 1), 1, data[:5])
        np.vectorize(lambda x: x * x)(data)
        np.array2string(data[:6, :6])
        if not turn:
            print("ready", flush=True)


if __name__ == "__main__":
    signal.alarm(600)
    compute() if sys.argv[1] == "numpy" else load(sys.argv[2])
