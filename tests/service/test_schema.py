"""schemathesis makes requests from /openapi.json, and checks each answer against it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from serving import bearer

schemathesis = pytest.importorskip("schemathesis")


def test_no_request_fails_and_every_answer_is_documented(served, name, silence):
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    conformance = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [
        each.ok() for each in schemathesis.openapi.from_url(f"{served.url}/openapi.json").get_all_operations()
    ]
    statuses = set()
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        kind = "enrolments" if "enrolments" in operation.path else "attempts"
        real = {
            "id": served.app.start(kind, name, **{"replace": True} if kind == "enrolments" else {})["id"],
            "name": name,
        }
        cases = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(cases, st.booleans(), st.just(real))
        def check(case, exists, real):
            # Made-up ids and bytes alone would stop at the first check.
            if exists:
                case.path_parameters = {key: real[key] for key in case.path_parameters or {}}
                if isinstance(case.body, bytes) and len(case.body) % 2:
                    case.body = silence
            answer = case.call_and_validate(headers=bearer(served.app.key), checks=conformance)
            statuses.add(answer.status_code)

        check()
    assert {200, 201, 204, 404, 422} <= statuses
