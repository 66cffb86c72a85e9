"""Counts words with Flask and RQ: a batch of jobs for each request, whose progress the client can follow.

export REDIS_URL=redis://localhost:6379/0
rq worker -w later_rq.Worker --url $REDIS_URL &
flask --app counter run
curl --json '["to be", "or not to be"]' localhost:5000/counts
curl localhost:5000/counts/THE_ID

Set ADMIN_PASSWORD before `flask` to open the dashboard at http://localhost:5000/later/, with any user name.
"""

import os
from hmac import compare_digest

from flask import Flask, Response, abort, request

from later_plugins.dashboard import Dashboard
from later_plugins.web import WSGIMiddleware, after_response
from later_rq import Batch, BatchNotFound, BatchResults, call, waiting_room

app = Flask(__name__)
app.wsgi_app = WSGIMiddleware(app.wsgi_app)


def authorize(request):
    password, given = os.environ.get("ADMIN_PASSWORD"), getattr(request.authorization, "password", None) or ""
    if password and compare_digest(given.encode(), password.encode()):
        return "operate"
    return abort(Response(status=401, headers={"WWW-Authenticate": 'Basic realm="later"'}))


dashboard = Dashboard(authorize, who=lambda request: request.authorization.username)
app.register_blueprint(dashboard.flask_blueprint, url_prefix="/later")


@waiting_room(times=10, period="1s")
def count_words(text):
    return len(text.split())


@app.post("/counts")
def start():
    texts = request.get_json()
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        abort(400, "send a list of texts")
    with Batch() as batch:
        batch.extend((number, call(count_words, text)) for number, text in enumerate(texts))
    after_response(print, f"analytics: {len(texts)} texts submitted")
    return {"id": batch.id}, 202


@app.get("/counts/<batch_id>")
def progress(batch_id):
    results = BatchResults(batch_id)
    try:
        return {"done": results.status().done, "words": results.results()}
    except BatchNotFound:
        abort(404)
