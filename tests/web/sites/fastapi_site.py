from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, StreamingResponse

from later_plugins.web import ASGIMiddleware

from .actions import FOLDER, act, chunks, report

app = FastAPI()
app.add_middleware(ASGIMiddleware, on_error=report)


@app.middleware("http")
async def outer(request, call_next):
    return await call_next(request)


@app.get("/")
async def plain(request: Request):
    return act(request.query_params)


@app.get("/stream")
def stream(request: Request):
    act(request.query_params)
    return StreamingResponse(chunks(request.query_params))


@app.get("/file")
def file(request: Request):
    act(request.query_params)
    return FileResponse(FOLDER / "download")
