"""Reminders with FastAPI and no other server: jobs wait in later.sqlite3, in the working directory.

later run --app reminders &
uvicorn reminders:app
curl -X PUT 'localhost:8000/reminders/tea?delay=5s'
curl localhost:8000/reminders/tea

Set ADMIN_PASSWORD before `uvicorn` to open the dashboard at http://localhost:8000/later/, with any user name.
"""

import os
from hmac import compare_digest

from fastapi import FastAPI, HTTPException
from fastapi.security import HTTPBasic

from later_plugins import ConfigurationError, JobHandle, call, defer
from later_plugins.dashboard import Dashboard
from later_plugins.web import ASGIMiddleware, after_response

app = FastAPI()
app.add_middleware(ASGIMiddleware)


async def authorize(request):
    password, login = os.environ.get("ADMIN_PASSWORD"), await HTTPBasic()(request)
    if not (password and compare_digest(login.password.encode(), password.encode())):
        raise HTTPException(401, headers={"WWW-Authenticate": "Basic"})
    request.state.user = login.username
    return "operate"


app.mount("/later", Dashboard(authorize, who=lambda request: request.state.user).asgi)


def remind(name):
    return f"time for {name}"


async def track(event):
    print(f"analytics: {event}")


@app.put("/reminders/{name}")
def set_reminder(name: str, delay: str):
    """Setting it again moves it, since the key is the same."""
    try:
        job = defer(call(remind, name), delay=delay, key=name)
    except ConfigurationError as error:
        raise HTTPException(422, str(error)) from error
    after_response(track, "reminder set")
    return {"job": job.id}


@app.get("/reminders/{name}")
def show_reminder(name: str):
    if (job := JobHandle.find(key=name)) is None:
        raise HTTPException(404)
    status = job.status()
    return {"status": status, "message": job.result() if status == "succeeded" else None}
