"""The handle that a test holds."""

import datetime
import functools
import json
import os
import re
import threading
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Mapping
from typing import Any, Self, Unpack

from pcs_emulator.account.moto.space import is_mock_active
from pcs_emulator.controls import CONTROLS
from pcs_emulator.controls.results import Call, DeployError, Job, Node, Prerequisites, Stack, StackEvent, StackResource
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.outside import session_token
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION
from pcs_emulator.kernel.settings import SettingArguments, Settings
from pcs_emulator.testing.files import read_template
from pcs_emulator.web.server import Server

_CLIENT_LOCK = threading.Lock()  # A botocore session is not thread-safe.
hosts: list["Emulator"] = []  # While there is one, a new Emulator is its guest, and shares all that it holds.


class Emulator:
    """An emulator in this process, served on a free loopback port, or (through `connect`) one that runs elsewhere.

    A resource is named by id, ARN or an unambiguous name. A wrong control call raises ControlError.
    """

    _core: Core

    def __init__(self, **settings: Unpack[SettingArguments]) -> None:
        checked = Settings().changed(settings)
        self._server: Server | None = None
        self._host_settings: dict[str, Any] | None = None
        if hosts:
            self._core, self._host_settings = hosts[-1]._core, hosts[-1].configure()
            self._own_settings = settings
            self.configure(**settings)
        else:
            self._core = Core(checked, "borrowed" if is_mock_active() else "private")
            self._core.endpoint_url = lambda: self.endpoint_url

    @staticmethod
    def connect(url: str) -> "Emulator":
        """The same controls on an emulator that is already running, such as a container."""
        return _RemoteEmulator(url)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> Self:
        self._server = self._server or Server(self._core, "127.0.0.1", 0)
        return self

    def stop(self) -> None:
        """Stop serving, and forget all that is this emulator's own."""
        if self._host_settings is None:
            self._core.reset()
        else:
            self._restore(self._host_settings)
        if self._server:
            self._server.stop()
            self._server = None

    @property
    def endpoint_url(self) -> str:
        server = self._server or self.start()._server
        assert server
        return server.url

    def client(self, service: str = "pcs", region_name: str = DEFAULT_REGION, **arguments: Any) -> Any:
        """A boto3 client for this emulator. `arguments` are boto3's; a 12-digit `aws_access_key_id` is an account."""
        from botocore.config import Config

        config = Config(proxies={}, s3={"addressing_style": "path"}).merge(arguments.pop("config", None) or Config())
        defaults = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
        with _CLIENT_LOCK:
            return _session().client(
                service, region_name, endpoint_url=self.endpoint_url, config=config, **(defaults | arguments)
            )

    def reset(self) -> None:
        """Everything, settings too, becomes as it was at the start. What an enclosing mock owns stays."""
        if self._host_settings is None:
            self._control("reset")
        else:
            self._restore(self._host_settings | self._own_settings)

    def _restore(self, settings: Mapping[str, Any]) -> None:
        """Only what differs, since setting the seed again would restart its ids."""
        present = self.configure()
        self._control("configure", **{name: value for name, value in settings.items() if value != present[name]})

    def configure(self, **settings: Unpack[SettingArguments]) -> dict[str, Any]:
        """Change the given settings, and give back all of them."""
        return dict(self._control("configure", **settings))

    def now(self) -> datetime.datetime:
        return datetime.datetime.fromisoformat(self._control("clock")["time"])

    def advance(self, seconds: float) -> None:
        self._control("advance", seconds=seconds)

    def settle(self, jobs: bool = False) -> None:
        """Move the clock until no transition, boot or stack is under way. With `jobs`, until no job can go on."""
        self._control("settle", **{"jobs": jobs} if jobs else {})

    def suspend(self, cluster: str) -> None:
        self._control("suspend", cluster=cluster)

    def resume(self, cluster: str) -> None:
        self._control("resume", cluster=cluster)

    def inject_error(
        self,
        operation: str | None,
        error: str,
        times: int = 1,
        after_commit: bool = False,
        *,
        resource: str | None = None,
        account: str | None = None,
        message: str | None = None,
        delay: float = 0,
    ) -> None:
        """The next `times` calls of `operation` ("*" or None for any) get `error`, after `delay` real seconds.

        Another service's is written as "fsx:CreateFileSystem". With `after_commit` each of them takes effect first.
        """
        limits = {"times": times, "resource": resource, "account": account, "after_commit": after_commit}
        self._control("inject_error", operation=operation, error=error, message=message, delay=delay, **limits)

    def fail_next(
        self,
        operation: str,
        code: str | None = None,
        message: str | None = None,
        *,
        times: int = 1,
        resource: str | None = None,
        account: str | None = None,
    ) -> None:
        """The next create, update or delete of this name is accepted, and then fails with this `errorInfo`."""
        limits = {"times": times, "resource": resource, "account": account}
        self._control("fail_next", operation=operation, code=code, message=message, **limits)

    def clear_errors(self) -> None:
        self._control("clear_errors")

    def clear_failures(self) -> None:
        self._control("clear_failures")

    def scale(self, node_group: str, count: int) -> None:
        """As if jobs had just run on `count` nodes. Those above the minimum go after the idle time."""
        self._control("scale", node_group=node_group, count=count)

    def nodes(self, cluster: str) -> list[Node]:
        """Every Slurm node of the cluster, also those that are powered down."""
        return [Node(**node) for node in self._control("nodes", cluster=cluster)["nodes"]]

    def limit_capacity(self, instance_type: str, count: int | None, subnet: str | None = None) -> None:
        """At most `count` of PCS's instances of that type run at once. None lifts the limit."""
        self._control("limit_capacity", instance_type=instance_type, count=count, subnet=subnet)

    def fail_boot(self, node_group: str, times: int = 1) -> None:
        """The group's next instances never join. It need not exist yet, and 0 takes the request back."""
        self._control("fail_boot", node_group=node_group, times=times)

    def interrupt(self, node: str, reason: str = "spot") -> None:
        """The instance of a node, by name or id, is reclaimed, or with "health" fails a check."""
        self._control("interrupt", node=node, reason=reason)

    def submit_job(self, queue: str, script: str = "", user: str = "ec2-user", **members: Any) -> int:
        """Gives the job's id. `members` are those of Slurm's REST API, which need not be on."""
        return int(self._control("submit_job", queue=queue, script=script, user=user, **members)["id"])

    def job_outcome(
        self, name: str = "*", seconds: float | None = None, exit_code: int | None = None, times: int | None = None
    ) -> None:
        """How the next `times` jobs whose name matches, or all of them, will end once they start."""
        self._control("job_outcome", name=name, seconds=seconds, exit_code=exit_code, times=times)

    def jobs(self, cluster: str) -> list[Job]:
        """In the order of their ids, also those that Slurm's controller has forgotten."""
        return [Job(**_with_time(job)) for job in self._control("jobs", cluster=cluster)["jobs"]]

    def slurm_token(self, cluster: str, user: str = "ec2-user") -> str:
        return str(self._control("slurm_token", cluster=cluster, user=user)["token"])

    def answer_command(self, pattern: str, stdout: str = "", stderr: str = "", exit_code: int = 0) -> None:
        """The result of SSM commands on nodes whose text has or matches `pattern`."""
        self._control("answer_command", pattern=pattern, stdout=stdout, stderr=stderr, exit_code=exit_code)

    def prerequisites(
        self,
        region: str = DEFAULT_REGION,
        account: str = DEFAULT_ACCOUNT,
        vpc_id: str | None = None,
        subnet_id: str | None = None,
        security_group_id: str | None = None,
        ami_id: str | None = None,
    ) -> Prerequisites:
        """Make a network, a launch template and an instance profile that pass under `strict`."""
        ids = {"vpc_id": vpc_id, "subnet_id": subnet_id, "security_group_id": security_group_id, "ami_id": ami_id}
        chosen = {name: value for name, value in ids.items() if value is not None}
        return Prerequisites(**self._control("prerequisites", region=region, account=account, **chosen))

    def deploy(
        self,
        template: str | os.PathLike[str] | Mapping[str, Any],
        parameters: Mapping[str, Any] | None = None,
        *,
        name: str = "stack",
        tags: Mapping[str, str] | None = None,
        region: str = DEFAULT_REGION,
        account: str = DEFAULT_ACCOUNT,
    ) -> Stack:
        """Create or update the stack `name` from a path, text or dict, and settle. Raises DeployError if it fails."""
        from pcs_emulator.cloudformation.language.parameters import as_text

        if isinstance(template, Mapping):
            template = json.dumps(dict(template), default=str)
        elif not isinstance(template, str) or not re.search(r"\n|: |^\W*\{", template):
            template = read_template(template)
        found = self._control(
            "deploy",
            template=template,
            name=name,
            parameters={key: as_text(value) for key, value in (parameters or {}).items()},
            tags=None if tags is None else dict(tags),
            region=region,
            account=account,
        )
        stack = Stack(
            **{member: found[member] for member in ("id", "name", "status", "outputs")},
            resources={each["logical_id"]: StackResource(**each) for each in found["resources"]},
            events=[StackEvent(**_with_time(event)) for event in found["events"]],
        )
        if failure := found["first_failure"]:
            place = f" It happened in {found['failed_in']}." if found.get("failed_in") not in (None, stack.name) else ""
            raise DeployError(f"{failure} (The stack {stack.name} is {stack.status}.{place})", stack)
        return stack

    def register_custom_resource(self, name: str, handler: Callable[[dict[str, Any]], dict[str, Any] | None]) -> None:
        """`handler` answers for a resource type or a logical id until the next reset.

        It gets CloudFormation's event, and gives the attributes, or a dict of PhysicalResourceId and Data.
        An exception fails the resource.
        """
        if not callable(handler):
            raise ControlError(f"A handler must be callable, not {handler!r:.100}.")
        with self._core as world:
            world.cloudformation.handlers[name] = handler

    def answer_custom_resource(
        self,
        name: str,
        data: Mapping[str, Any] | None = None,
        physical_id: str | None = None,
        fail: str | bool | None = None,
    ) -> None:
        """A fixed answer for a resource type or a logical id. With `fail`, its creations and updates fail for that
        reason.
        """
        self._control(
            "answer_custom_resource",
            name=name,
            data=None if data is None else dict(data),
            physical_id=physical_id,
            fail=fail,
        )

    def calls(self, service: str = "pcs") -> list[Call]:
        """The latest calls to a service, or with "*" to all, oldest first."""
        return [Call(**_with_time(record)) for record in self._control("calls", service=service)["calls"]]

    def least_policy(self, principal: str | None = None) -> dict[str, Any]:
        """The policy that the calls so far needed: all of them, or those of a user or role, by name or ARN."""
        return dict(self._control("least_policy", principal=principal))

    def state(self) -> dict[str, Any]:
        """Every resource with its pending transition, the stacks, and the errors and failures that still wait."""
        return dict(self._control("state"))

    def _control(self, name: str, /, **members: Any) -> Any:
        return CONTROLS[name].run(self._core, members)


class _RemoteEmulator(Emulator):
    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise ControlError(f"An emulator's URL looks like http://127.0.0.1:4727, not {url!r}.")
        self._url, self._host_settings = url.rstrip("/"), None
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def start(self) -> Self:
        return self

    def stop(self) -> None:
        """The emulator is somebody else's to stop."""

    @property
    def endpoint_url(self) -> str:
        return self._url

    def register_custom_resource(self, name: str, handler: Callable[[dict[str, Any]], dict[str, Any] | None]) -> None:
        raise ControlError(
            "A function cannot be sent to another process. Use answer_custom_resource, or start that "
            "process with --run-custom-resources."
        )

    def _control(self, name: str, /, **members: Any) -> Any:
        method, path, *_ = CONTROLS[name]
        body = None if method == "GET" else json.dumps(members).encode()
        path += f"?{urllib.parse.urlencode(members)}" if members and not body else ""
        headers = {"X-Amz-Security-Token": session_token()}  # So that a custom resource does not wait for itself.
        try:
            with self._opener.open(urllib.request.Request(self._url + path, body, headers, method=method)) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            with error:
                if error.code == 400:
                    raise ControlError(json.load(error)["message"]) from None
                raise


def _with_time(record: dict[str, Any]) -> dict[str, Any]:
    times = ("time", "submit_time", "start_time", "end_time")
    return record | {name: datetime.datetime.fromisoformat(record[name]) for name in times if record.get(name)}


@functools.cache
def _session() -> Any:
    """Shared, because a session caches the service models that it has read."""
    import boto3

    from pcs_emulator.account.botocore.sessions import isolated_session

    return boto3.Session(botocore_session=isolated_session())
