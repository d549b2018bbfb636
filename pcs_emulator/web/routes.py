"""The emulator's own routes: the controls over HTTP, and the page."""

from functools import partial
from typing import Any

from flask import Flask, Response, jsonify, redirect, render_template, request
from pydantic_core import from_json
from werkzeug.exceptions import HTTPException

from pcs_emulator.api.errors import ERRORS
from pcs_emulator.controls import CONTROLS
from pcs_emulator.controls.control import Control
from pcs_emulator.controls.faults import FALLIBLE_OPERATIONS
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.pcs.operations.table import OPERATIONS
from pcs_emulator.pcs.rules.quotas import MAX_INSTANCES

MAX_CONTROL_BODY = 4 * 1024 * 1024


def create_app(core: Core) -> Flask:
    app = Flask(__name__, "/_pcs/static", "page/static", template_folder="page")
    app.config["MAX_CONTENT_LENGTH"] = MAX_CONTROL_BODY
    app.json.sort_keys = False  # type: ignore[attr-defined]
    for name, control in CONTROLS.items():
        app.add_url_rule(control.path, name, partial(_run, core, control), methods=[control.method])
    app.add_url_rule("/moto-api/reset", "moto_reset", partial(_run, core, CONTROLS["reset"]), methods=["POST"])
    app.add_url_rule("/_pcs/", "page", _page)
    app.add_url_rule("/", "root", lambda: redirect("/_pcs/"))
    app.add_url_rule("/favicon.ico", "icon", lambda: redirect("/_pcs/static/icon.svg"))
    app.after_request(_with_safe_headers)
    app.register_error_handler(ControlError, lambda error: (jsonify(message=str(error)), 400))
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Exception, lambda error: (jsonify(message=report_fault(error)), 500))
    return app


def _page() -> str:
    choices = {"operations": sorted(OPERATIONS), "fallible": FALLIBLE_OPERATIONS, "errors": ERRORS}
    return render_template("index.html", max_instances=MAX_INSTANCES, **choices)


def _with_safe_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _run(core: Core, control: Control[Any]) -> Response:
    members = request.args.to_dict() if control.method == "GET" else _members()
    if members.get("run_custom_resources"):
        raise ControlError("run_custom_resources runs code from templates, so it cannot be turned on over HTTP.")
    return jsonify(control.to_json(control.run(core, members)))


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
        choices = ", ".join(f"{control.method} {control.path}" for control in CONTROLS.values())
        message = f"No such control. Choose from: {choices}."
    return jsonify(message=message), error.code or 400
