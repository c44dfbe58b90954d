"""World models of format 3, whose extractor had fields for three voice networks and for their back ends."""

import hashlib
from typing import Any

from picasso import archive
from picasso.archive import ReadArray

Node = dict[str, Any]


def migrate(model: Node, read: ReadArray) -> None:
    extractor, calibration = model["extractor"], model["calibration"]
    # Calibration files name an extractor by this hash of its fields, in their order.
    content = archive.dumps(_with_arrays(extractor, read), kind="extractor")
    calibration["extractor_id"] = hashlib.sha256(content).hexdigest()

    measuring, spotting, hearing = map(extractor["settings"].get, ("measuring", "spotting", "hearing"))
    del measuring["word_states"], spotting["echo_frames"], spotting["echo_db"]
    del hearing["core_db"], hearing["core_seconds"]
    pupil, neighbours = extractor.pop("pupil"), measuring.pop("neighbours")
    pldas = {name: extractor.pop(f"{name}_plda") for name in ("voice", "taught")} | {"embedding": None}
    networks = {"voice": extractor.pop("voice_networks"), "taught": [pupil] if pupil else []}
    extractor["voices"], calibration["back_ends"] = {}, {}
    for name, plda in pldas.items():
        space = extractor.pop("embedder_space" if name == "embedding" else f"{name}_space", None)
        extractor["voices"][name] = {
            "networks": networks.get(name, []),
            "outside": extractor.pop("embedder") if name == "embedding" else None,
            "space": plda.pop("space") if plda else space,
            "with_content": bool(plda),
            # These two are the first voice's, and so are gone for the others.
            "timbre_space": extractor.pop("timbre_space", None),
        }
        cohort = extractor.pop("cohort", None)
        calibration["back_ends"][name] = {"plda": plda, "cohort": cohort, "neighbours": neighbours}


def _with_arrays(node: Any, read: ReadArray) -> Any:
    match node:
        case dict():
            return {key: _with_arrays(each, read) for key, each in node.items()}
        case [str(), list(), int()]:
            return read(node)
        case list():
            return [_with_arrays(each, read) for each in node]
    return node
