"""The handle that a test holds."""

import datetime
import functools
import json
import os
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any, Self, Unpack

from pcs_emulator.controls import faults, jobs, nodes, permissions, rules, shell, stacks, time, world
from pcs_emulator.controls.control import Control, Result
from pcs_emulator.controls.results import Call, DeployError, Job, Node, Prerequisites, ShellResult, Stack
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION
from pcs_emulator.kernel.settings import SettingArguments
from pcs_emulator.kernel.unchecked import Unchecked
from pcs_emulator.testing.files import read_template
from pcs_emulator.testing.hosting import Local, hosting
from pcs_emulator.testing.remote import Remote

_CLIENT_LOCK = threading.Lock()  # A botocore session is not thread-safe.


class Emulator:
    """An emulator in this process, served on a free loopback port, or (through `connect`) one that runs elsewhere.

    A resource is named by id, ARN or an unambiguous name. A wrong control call raises ControlError.
    """

    def __init__(self, **settings: Unpack[SettingArguments]) -> None:
        self._attach(hosting.for_emulator(settings))

    def _attach(self, home: Local | Remote) -> None:
        self._home = home
        self._core = home.core

    @staticmethod
    def connect(url: str) -> "Emulator":
        """The same controls on an emulator that is already running, such as a container."""
        return EmulatorAt(Remote(url))

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> Self:
        self._home.url()
        return self

    def stop(self) -> None:
        """Stop serving, and forget all that is this emulator's own."""
        self._home.stop()

    @property
    def endpoint_url(self) -> str:
        return self._home.url()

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
        self._run(world.reset)

    def configure(self, **settings: Unpack[SettingArguments]) -> dict[str, Any]:
        """Change the given settings, and give back all of them."""
        return self._run(world.configure, **settings).model_dump()

    def now(self) -> datetime.datetime:
        return self._run(time.clock)

    def advance(self, seconds: float) -> None:
        self._run(time.advance, seconds=seconds)

    def settle(self, jobs: bool = False) -> None:
        """Move the clock until no transition, boot or stack is under way. With `jobs`, until no job can go on."""
        self._run(time.settle, jobs=jobs)

    def pause_clock(self) -> None:
        """The clock stops following the wall clock. `advance`, `settle`, `deploy` and `shell` still move it."""
        self._run(time.pause_clock)

    def resume_clock(self) -> None:
        """The clock goes on from where it stopped, unless the timing is manual."""
        self._run(time.resume_clock)

    def suspend(self, cluster: str) -> None:
        self._run(time.suspend, cluster=cluster)

    def resume(self, cluster: str) -> None:
        self._run(time.resume, cluster=cluster)

    def inject_error(
        self,
        operation: str,
        error: str,
        times: int = 1,
        after_commit: bool = False,
        *,
        resource: str | None = None,
        account: str | None = None,
        message: str | None = None,
        delay: float = 0,
    ) -> None:
        """The next `times` calls of `operation` ("*" for any) get `error`, after `delay` real seconds.

        Another service's is written as "fsx:CreateFileSystem". With `after_commit` each of them takes effect first.
        """
        limits = {"times": times, "resource": resource, "account": account, "after_commit": after_commit}
        self._run(faults.inject_error, operation=operation, error=error, message=message, delay=delay, **limits)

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
        self._run(faults.fail_next, operation=operation, code=code, message=message, **limits)

    def clear_errors(self) -> None:
        self._run(faults.clear_errors)

    def clear_failures(self) -> None:
        self._run(faults.clear_failures)

    def remove_rule(self, id: str) -> None:
        """Take back one error, failure, capacity limit, failing boot, job outcome or answer. `state` has its id."""
        self._run(rules.remove_rule, id=id)

    def scale(self, node_group: str, count: int) -> None:
        """As if jobs had just run on `count` nodes. Those above the minimum go after the idle time."""
        self._run(nodes.scale, node_group=node_group, count=count)

    def nodes(self, cluster: str) -> list[Node]:
        """Every Slurm node of the cluster, also those that are powered down."""
        return self._run(nodes.nodes, cluster=cluster)

    def limit_capacity(self, instance_type: str, count: int | None, subnet: str | None = None) -> None:
        """At most `count` of PCS's instances of that type run at once. None lifts the limit."""
        self._run(nodes.limit_capacity, instance_type=instance_type, count=count, subnet=subnet)

    def fail_boot(self, node_group: str, times: int = 1) -> None:
        """The group's next instances never join. It need not exist yet, and 0 takes the request back."""
        self._run(nodes.fail_boot, node_group=node_group, times=times)

    def interrupt(self, node: str, reason: str = "spot") -> None:
        """The instance of a node, by name or id, is reclaimed, or with "health" fails a check."""
        self._run(nodes.interrupt, node=node, reason=reason)

    def submit_job(self, queue: str, script: str = "", user: str = "ec2-user", **members: Any) -> int:
        """Gives the job's id. `members` are those of Slurm's REST API, which need not be on."""
        return self._run(jobs.submit_job, queue=queue, script=script, user=user, **members)

    def job_outcome(
        self, name: str = "*", seconds: float | None = None, exit_code: int | None = None, times: int | None = None
    ) -> None:
        """How the next `times` jobs whose name matches, or all of them, will end once they start."""
        self._run(jobs.job_outcome, name=name, seconds=seconds, exit_code=exit_code, times=times)

    def jobs(self, cluster: str) -> list[Job]:
        """In the order of their ids, also those that Slurm's controller has forgotten."""
        return self._run(jobs.jobs, cluster=cluster)

    def slurm_token(self, cluster: str, user: str = "ec2-user") -> str:
        return self._run(jobs.slurm_token, cluster=cluster, user=user)

    def shell(self, cluster: str, command: str, user: str = "root", stdin: str = "") -> ShellResult:
        """Runs it in the virtual shell, as on a login node. The clock moves for as long as it waits."""
        return self._run(shell.shell, cluster=cluster, command=command, user=user, stdin=stdin)

    def slurm_commands(self, cluster: str, folder: str | os.PathLike[str], user: str | None = None) -> None:
        """Writes sbatch, squeue and the rest there, for a local PATH. They act as `user`, or else as this process's."""
        from pcs_emulator.testing import local_commands

        self.nodes(cluster)  # So that a wrong name fails now.
        local_commands.write(folder, self.endpoint_url, cluster, user)

    def answer_command(self, pattern: str, stdout: str = "", stderr: str = "", exit_code: int = 0) -> None:
        """Gives the nodes a program: its result for the command lines that match the shell pattern."""
        self._run(jobs.answer_command, pattern=pattern, stdout=stdout, stderr=stderr, exit_code=exit_code)

    def prerequisites(
        self,
        region: str = DEFAULT_REGION,
        account: str = DEFAULT_ACCOUNT,
        vpc_id: str | None = None,
        subnet_id: str | None = None,
        security_group_id: str | None = None,
        ami_id: str | None = None,
        launch_template_id: str | None = None,
        instance_profile_arn: str | None = None,
        key_name: str | None = None,
    ) -> Prerequisites:
        """Make what a cluster and a group need, with the given ids. What exists already is used as it is."""
        network = {"vpc_id": vpc_id, "subnet_id": subnet_id, "security_group_id": security_group_id}
        launch = {"ami_id": ami_id, "launch_template_id": launch_template_id, "key_name": key_name}
        place = {"region": region, "account": account}
        return self._run(world.prerequisites, instance_profile_arn=instance_profile_arn, **place, **network, **launch)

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
        texts = {key: as_text(value) for key, value in (parameters or {}).items()}
        tags = None if tags is None else dict(tags)
        stack = self._run(
            stacks.deploy, template=template, name=name, parameters=texts, tags=tags, region=region, account=account
        )
        if stack.first_failure:
            place = "" if stack.failed_in in (None, stack.name) else f" It happened in {stack.failed_in}."
            raise DeployError(f"{stack.first_failure} (The stack {stack.name} is {stack.status}.{place})", stack)
        return stack

    def register_custom_resource(self, name: str, handler: Callable[[dict[str, Any]], dict[str, Any] | None]) -> None:
        """`handler` answers for a resource type or a logical id until the next reset.

        It gets CloudFormation's event, and gives the attributes, or a dict of PhysicalResourceId and Data.
        An exception fails the resource.
        """
        if not callable(handler):
            raise ControlError(f"A handler must be callable, not {handler!r:.100}.")
        if not self._core:
            raise ControlError(
                "A function cannot be sent to another process. Use answer_custom_resource, or start that "
                "process with --run-custom-resources."
            )
        with self._core as present:
            present.cloudformation.handlers[name] = handler

    def answer_custom_resource(
        self,
        name: str,
        data: Mapping[str, Any] | None = None,
        physical_id: str | None = None,
        fail: str | bool | None = None,
    ) -> None:
        """A fixed answer for a resource type or a logical id. `fail` is why its creations and updates fail."""
        data = None if data is None else dict(data)
        self._run(stacks.answer_custom_resource, name=name, data=data, physical_id=physical_id, fail=fail)

    def calls(self, service: str = "pcs") -> list[Call]:
        """The latest calls to a service, or with "*" to all, oldest first."""
        return self._run(world.calls, service=service)

    def least_policy(self, principal: str | None = None) -> dict[str, Any]:
        """The policy that the calls so far needed: all of them, or those of a user or role, by name or ARN."""
        return self._run(permissions.least_policy, principal=principal)

    def unchecked(self) -> list[Unchecked]:
        """What this run could not judge, each thing once. It is empty if everything was."""
        return self._run(world.unchecked)

    def state(self) -> dict[str, Any]:
        """Every resource with its pending transition, the stacks, and the rules that still hold."""
        return self._run(world.state)

    def _run(self, control: Control[Result], /, **members: Any) -> Result:
        return self._home.run(control, members)


class EmulatorAt(Emulator):
    """A handle on one that exists already."""

    def __init__(self, home: Local | Remote) -> None:
        self._attach(home)


@functools.cache
def _session() -> Any:
    """Shared, because a session caches the service models that it has read."""
    import boto3

    from pcs_emulator.account.botocore.sessions import isolated_session

    return boto3.Session(botocore_session=isolated_session())
