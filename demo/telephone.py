"""A telephone login on `picasso serve`, for Twilio or Asterisk. A client's name is its account number.

    PICASSO_APP_KEY=pk_… uvicorn demo.telephone:asterisk --port 8080
    PICASSO_APP_KEY=pk_… TWILIO_AUTH_TOKEN=… PUBLIC_URL=https://calls.example \
        STREAM_URL=wss://voice.example/v1/twilio uvicorn demo.telephone:twilio --port 8080
"""

import base64
import hmac
import os
from typing import Annotated
from urllib.parse import parse_qsl
from xml.sax.saxutils import quoteattr

import httpx
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

picasso = httpx.Client(
    base_url=os.environ.get("PICASSO_URL", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ['PICASSO_APP_KEY']}"},
)


def start(account: str) -> dict:
    return picasso.post("/v1/attempts", json={"name": account}).raise_for_status().json()


def read(id: str) -> tuple[str, dict]:
    """What to do with a call: accept, repeat or reject. Whatever goes wrong is a rejection."""
    attempt = picasso.get(f"/v1/attempts/{id}").json() if id.isalnum() else {}
    if attempt.get("decision") == "repeat" and not attempt["finished"]:
        return "repeat", attempt
    return "accept" if attempt.get("decision") == "accept" else "reject", attempt


# Asterisk's dialplan reads plain words. These routes ask for no secret, so they must stay on loopback.
asterisk = FastAPI(default_response_class=PlainTextResponse)


@asterisk.get("/start")
def start_call(account: str) -> str:
    attempt = start(account)
    return "/".join([attempt["id"], attempt["token"], (attempt["prompt"] or "").replace(" ", "")])


@asterisk.get("/decision")
def read_decision(id: str) -> str:
    return read(id)[0]


twilio = FastAPI()


async def signed_form(request: Request) -> dict[str, str]:
    """A webhook's fields, if Twilio signed them."""
    form = parse_qsl((await request.body()).decode(), keep_blank_values=True)
    url = os.environ["PUBLIC_URL"] + request.url.path + (f"?{request.url.query}" if request.url.query else "")
    signed = url + "".join(name + value for name, value in sorted(form))
    digest = hmac.digest(os.environ["TWILIO_AUTH_TOKEN"].encode(), signed.encode(), "sha1")
    if not hmac.compare_digest(
        base64.b64encode(digest), request.headers.get("X-Twilio-Signature", "").encode()
    ):
        raise HTTPException(403)
    return dict(form)


Form = Annotated[dict[str, str], Depends(signed_form)]
# The attempt of each recent call. An application with several processes keeps these in its database.
calls: dict[str, dict] = {}
MAX_CALLS = 10_000


def twiml(verbs: str) -> Response:
    return Response(f"<Response>{verbs}</Response>", media_type="text/xml")


def listen(attempt: dict, opening: str = "") -> Response:
    """Picasso closes the stream after one take, and Twilio then goes on to the redirect."""
    token = f'<Parameter name="token" value={quoteattr(attempt["token"])}/>'
    return twiml(
        f"<Say>{opening}Please say {attempt['prompt'] or 'your password'}.</Say>"
        f"<Connect><Stream url={quoteattr(os.environ['STREAM_URL'])}>{token}</Stream></Connect>"
        "<Redirect>/heard</Redirect>"
    )


@twilio.post("/call")
def answer(_: Form) -> Response:
    return twiml(
        '<Gather action="/account"><Say>Enter your account number, then the hash key.</Say></Gather>'
    )


@twilio.post("/account")
def ask(form: Form) -> Response:
    calls[form["CallSid"]] = attempt = start(form["Digits"])
    if len(calls) > MAX_CALLS:
        del calls[next(iter(calls))]
    return listen(attempt)


@twilio.post("/heard")
def decide(form: Form) -> Response:
    """Twilio may ask twice, and then gets the same answer."""
    ticket = calls.get(form["CallSid"], {"id": ""})
    decision, attempt = read(ticket["id"])
    if decision == "repeat":
        return listen(ticket, "Sorry, once more. ")
    if decision == "accept":
        print(f"call {form['CallSid']} is from account {attempt['name']}")
        return twiml("<Say>Thank you. You are verified.</Say>")
    return twiml("<Say>Sorry, we could not verify you.</Say><Hangup/>")
