"""The routes of enrolments and attempts."""

from dataclasses import asdict

from fastapi import APIRouter

from picasso.decision import Risk
from picasso.service.access import AnyKey, AppKey, ThisAttempt, ThisEnrolment, ThisWorker
from picasso.service.problems import documented
from picasso.service.schemas import (
    Decision,
    NewAttempt,
    NewEnrolment,
    Outcome,
    Progress,
    Started,
    StartedEnrolment,
    Step,
)
from picasso.service.uploads import AUDIO_BODY, Upload

router = APIRouter(prefix="/v1")
_JSON_FAULTS, _AUDIO_FAULTS = documented(400, 408, 409, 413), documented(404, 408, 409, 410, 413)


@router.post("/enrolments", status_code=201, tags=["enrolments"], responses=_JSON_FAULTS)
async def start_enrolment(body: NewEnrolment, key: AppKey, worker: ThisWorker) -> StartedEnrolment:
    """Needs an `app` key. Nothing about the client changes until the last take."""
    start = worker.verifier.sessions.start_enrolment
    ticket = await worker.ask(start, **body.model_dump(), by=key.label)
    return StartedEnrolment(**asdict(ticket))


@router.post(
    "/enrolments/{id}/takes",
    tags=["enrolments"],
    response_model=Step,
    responses=_AUDIO_FAULTS,
    openapi_extra=AUDIO_BODY,
)
async def add_take(enrolment: ThisEnrolment, upload: Upload, worker: ThisWorker) -> object:
    """Needs an `app` key or the enrolment's token. A take that will not do is no error: it has a `reason`."""
    return await worker.hear(enrolment, await upload.read(enrolment.id))


@router.get("/enrolments/{id}", tags=["enrolments"], responses=documented(404, 409, 410))
async def read_enrolment(id: str, _: AppKey, worker: ThisWorker) -> Progress:
    """Needs an `app` key. It is how a telephone application learns what to ask for next."""
    return Progress(**asdict(await worker.ask(worker.verifier.sessions.enrolment, id)))


@router.post("/attempts", status_code=201, tags=["attempts"], responses=_JSON_FAULTS)
async def start_attempt(body: NewAttempt, key: AppKey, worker: ThisWorker) -> Started:
    """Needs an `app` key. An unknown or a locked name gets an attempt too, which is never accepted."""
    costs = body.risk and body.risk.model_dump(exclude_unset=True)
    risk, verifier = Risk(**costs) if costs else None, worker.verifier
    if risk:
        (await worker.ask(verifier.policy)).check_risk(risk)
    terms = body.model_dump(exclude={"risk"})
    ticket = await worker.ask(verifier.sessions.start_attempt, **terms, risk=risk, by=key.label)
    return Started(**asdict(ticket))


@router.post(
    "/attempts/{id}/presentations",
    tags=["attempts"],
    response_model=Decision,
    responses=_AUDIO_FAULTS,
    openapi_extra=AUDIO_BODY,
)
async def present(attempt: ThisAttempt, upload: Upload, worker: ThisWorker) -> object:
    """Needs an `app` key or the attempt's token. Audio that is sent again gets its first answer."""
    return await worker.hear(attempt, await upload.read(attempt.id))


@router.get("/attempts/{id}", tags=["attempts"], responses=documented(404, 410))
async def read_attempt(id: str, _: AnyKey, worker: ThisWorker) -> Outcome:
    """Needs an `app` or a `desk` key. Let a caller in on this answer, never on what their browser reports."""
    attempt = await worker.ask(worker.verifier.sessions.attempt, id)
    result = {} if attempt.result is None else attempt.result.to_dict()
    return Outcome(**vars(attempt), **result)
