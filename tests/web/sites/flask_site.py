from flask import Flask, request, send_file

from later_plugins.web import WSGIMiddleware

from .actions import FOLDER, act, chunks, report

app = Flask(__name__)
app.wsgi_app = WSGIMiddleware(app.wsgi_app, on_error=report)


@app.get("/")
def plain():
    return act(request.args)


@app.get("/stream")
def stream():
    act(request.args)
    return chunks(request.args)


@app.get("/file")
def file():
    act(request.args)
    return send_file(FOLDER / "download")


app.test_client().get("/?name=before-the-fork", buffered=True)
