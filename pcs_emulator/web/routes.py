"""The emulator's own routes: the controls over HTTP."""

from functools import partial
from typing import Any

from flask import Flask, Response, jsonify, request
from pydantic_core import from_json
from werkzeug.exceptions import HTTPException

from pcs_emulator.controls import CONTROLS, Control
from pcs_emulator.core import Core
from pcs_emulator.settings import ControlError

MAX_CONTROL_BODY = 4 * 1024 * 1024


def create_app(core: Core) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_CONTROL_BODY
    app.json.sort_keys = False  # type: ignore[attr-defined]
    for name, control in CONTROLS.items():
        app.add_url_rule(control.path, name, partial(_run, core, control), methods=[control.method])
    app.add_url_rule("/moto-api/reset", "moto_reset", partial(_run, core, CONTROLS["reset"]), methods=["POST"])
    app.register_error_handler(ControlError, lambda error: (jsonify(message=str(error)), 400))
    app.register_error_handler(HTTPException, _http_error)
    return app


def _run(core: Core, control: Control) -> Response:
    members = {} if control.method == "GET" else _members()
    if members.get("run_custom_resources"):
        raise ControlError("run_custom_resources runs code from templates, so it cannot be turned on over HTTP.")
    return jsonify(control.run(core, members) or {})


def _members() -> dict[str, Any]:
    if request.args:
        raise ControlError("A control takes its arguments as JSON in the body, not in the query string.")
    try:
        members = from_json(request.get_data() or b"{}")
    except ValueError as error:
        raise ControlError(f"The body is not JSON: {error}.") from None
    if not isinstance(members, dict):
        raise ControlError("The body must be a JSON object.")
    return members


def _http_error(error: HTTPException) -> tuple[Response, int]:
    message = error.description
    if error.code in (404, 405):
        message = f"No such control. Choose from: {', '.join(f'{c.method} {c.path}' for c in CONTROLS.values())}."
    return jsonify(message=message), error.code or 400
