"""Writes the three reference pages beside this file: from the commands' help, docstrings and OpenAPI."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

from picasso.cli import app
from picasso.service.app import create_app
from picasso.service.problems import _KNOWN
from picasso.service.settings import Settings

FOLDER = Path(__file__).parent
NOTICE = "<!-- `make manual` writes this page from the code, so change the code and not the page. -->"

# The names that users may rely on, by section and module.
PUBLIC = {
    "Enrolling and verifying": {
        "picasso": "Verifier Attempt Result Enrolment Risk fuse",
        "picasso.verifier": "for_caller Digit PromptedEnrolment Update ClientInfo Event Policy Limits Key",
        "picasso.decision.threshold": "risk_at",
        "picasso.batch.enrolling": "enroll_all",
        "picasso.guard.drift": "overview",
    },
    "What `verifier.sessions` and `verifier.keys` offer": {
        "picasso.guard.sessions": "Sessions",
        "picasso.verifier": "Ticket AttemptInfo EnrolmentStep",
        "picasso.guard.keys": "Keys",
    },
    "Errors": {
        "picasso.errors": "PicassoError AudioError EnrolmentError Fault FormatError SettingError StoreError "
        "UnknownClientError ClientExistsError",
    },
    "Audio": {"picasso.audio": "load same_recording", "picasso.audio.endpointing": "EndPointer"},
    "Measuring": {
        "picasso.corpus": "read_corpus read_scores",
        "picasso.corpus.public": "find_corpus",
        "picasso.evaluation": "eer min_dcf act_dcf cllr min_cllr with_labels assess difference "
        "comparison_markdown expected_calibration_error prior_weights",
        "picasso.evaluation.report": "write_report save_plots",
        "picasso.experiment.recipe": "read_recipe run_recipe",
    },
    "HMMs, and other tools' files": {
        "picasso.hmm": "train accumulate align to_hmmlearn from_hmmlearn",
        "picasso.client": "Map",
        "picasso.formats.files": "load_world",
        "picasso.corpus": "read_ark read_scp write_ark read_htk write_htk",
        "picasso.world.htk": "read_hmms write_hmms",
    },
}
# Methods of those classes that only the package itself calls.
INTERNAL = {
    *("about", "check_consent", "check_risk", "history_seconds", "lock_after", "named"),
    *("hear", "of", "present_all", "read", "slack", "write"),
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing if there are no rows."""
    lines = ["| " + " | ".join(" ".join(cell.split()) for cell in row) + " |" for row in rows]
    return "\n".join(["| " + " | ".join(header) + " |", "|---" * len(header) + "|", *lines]) if lines else ""


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`picasso COMMAND --help` prints the same. Results go to standard output, and progress and errors to "
        "standard error. A wrong call or unusable input exits with 2."
    )
    for name, command in typer.main.get_command(app).commands.items():
        yield from _command(["picasso", name], command)


def _command(path: list[str], command: Any) -> Iterator[str]:
    yield f"{'#' * len(path)} {' '.join(path)}"
    yield inspect.cleandoc(command.help or "")
    yield table(["argument", "meaning"], map(_parameter, command.params))
    for name, each in getattr(command, "commands", {}).items():
        yield from _command([*path, name], each)


def _parameter(parameter: Any) -> tuple[str, str]:
    choices = "|".join(getattr(type(parameter.default), "__members__", ()))  # of an enumeration
    value = parameter.metavar or choices or parameter.name.upper()
    if parameter.param_type_name == "option":
        flags = " / ".join([*parameter.opts, *parameter.secondary_opts])
        value = flags if parameter.is_flag else f"{flags} {value}"
    default = None if getattr(parameter, "is_flag", False) else parameter.default
    note = "Required." if parameter.required else f"Default: {getattr(default, 'value', default)}."
    # A bar would end the table's cell.
    return f"`{value.replace('|', '/')}`", f"{parameter.help or ''} {note.replace('Default: None.', '')}"


def python() -> Iterator[str]:
    yield "# Python calls"
    yield "[Put it in a service](../service.md#in-python) shows how the main calls fit together."
    for section, modules in PUBLIC.items():
        yield f"## {section}"
        for module, names in modules.items():
            for name in names.split():
                yield f"### {name}"
                yield from _described(getattr(import_module(module), name), f"{module}.{name}")


def _described(thing: Any, name: str) -> Iterator[str]:
    if not inspect.isclass(thing):
        yield from (_code(_signature(thing, name)), _docstring(thing))
        return
    is_error = issubclass(thing, Exception)
    owners = (
        [thing] if is_error else [each for each in thing.__mro__ if each.__module__.startswith("picasso")]
    )
    fields = [line for owner in reversed(owners) for line in _fields(owner)]
    yield from (_code("\n".join([f"class {name}", *fields])), _docstring(thing))
    for key in dict.fromkeys(key for owner in owners for key in vars(owner) if key not in INTERNAL):
        member = getattr(thing, key, None)
        if not key.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            yield from (_code(_signature(member, f"{thing.__name__}.{key}")), _docstring(member))


def _fields(owner: type) -> Iterator[str]:
    """As the source has them, since its comments say what they mean."""
    source = inspect.getsource(owner)
    for each in ast.parse(source).body[0].body:
        if isinstance(each, ast.AnnAssign | ast.Assign) and not ast.unparse(each).startswith("_"):
            for line in source.splitlines()[each.lineno - 1 : each.end_lineno]:
                yield re.sub(r"  # type: \S+| = field\(repr=False\)", "", line)


def _signature(thing: Any, name: str) -> str:
    """With the values of its defaults, and with only the type that it returns."""
    function = getattr(thing, "fget", thing)
    returns = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].returns)
    returns = returns.removeprefix("builtins.")
    if isinstance(thing, property):
        return f"{name}: {returns}"
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return textwrap.fill(f"{name}{bare} -> {returns}", 90, subsequent_indent="    ")


def _docstring(thing: Any) -> str:
    """With each example as a block of code."""
    paragraphs = inspect.cleandoc(thing.__doc__ or "").split("\n\n")
    return "\n\n".join(_code(each) if each.startswith(">>>") else each for each in paragraphs)


def _code(text: str) -> str:
    return f"```py\n{text}\n```"  # not `python`, which the tests would run


def http() -> Iterator[str]:
    schema = create_app(Settings()).openapi()
    yield "# HTTP calls"
    yield (
        "Send `Authorization: Bearer SECRET`, with a key or a token. [Put it in a service](../service.md) "
        "shows how the calls fit together, and [live voices](../live.md) describes the WebSockets."
    )
    yield "## Calls"
    for path, methods in schema["paths"].items():
        for method, call in methods.items():
            yield from (f"### {method.upper()} {path}", call.get("description", ""), _exchange(call))
            queries = [each for each in call.get("parameters", ()) if each["in"] == "query"]
            rows = [_field(each["name"], each["schema"], each["required"]) for each in queries]
            yield table(["in the query", "type", "meaning"], rows)
    yield "## Errors"
    yield (
        "An error is a [Problem](#problem). Besides the codes below, 422 has `bad-request` and the codes of "
        "unusable audio, names and settings, and 503 has those of the store, whose details are in the log."
    )
    yield table(["status", "code", "meaning"], ((str(s), f"`{c}`", text) for c, (s, text) in _KNOWN.items()))
    yield "## Objects"
    for name, each in sorted(schema["components"]["schemas"].items()):
        yield from (f"### {name}", each.get("description", ""))
        required = each.get("required", ())
        rows = [_field(key, value, key in required) for key, value in each["properties"].items()]
        yield table(["field", "type", "meaning"], rows)


def _exchange(call: dict[str, Any]) -> str:
    sentences = []
    if sent := call.get("requestBody", {}).get("content"):
        kind = _type(sent["application/json"]["schema"]) if "application/json" in sent else "an audio file"
        sentences.append(f"Send {kind}.")
    status = min(call["responses"])
    body = call["responses"][status].get("content", {}).get("application/json")
    return " ".join([*sentences, f"It answers {status}{' with ' + _type(body['schema']) if body else ''}."])


def _field(name: str, schema: dict[str, Any], required: bool) -> tuple[str, str, str]:
    default = f" Default: {str(schema['default']).lower()}." if schema.get("default") else ""
    return f"`{name}`", _type(schema) + ", optional" * (not required), schema.get("description", "") + default


def _type(schema: dict[str, Any]) -> str:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f"`{each}`" for each in schema["enum"])
    return f"a list of {_type(schema['items'])}" if schema.get("items") else schema.get("type", "any")


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join(filter(None, [*page(), NOTICE])) + "\n"
        for page in (commands, python, http)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
