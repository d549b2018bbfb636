"""A cluster with the REST API on, and a plain HTTP client for it."""

import base64
import json

from tests.support import create_cluster, create_group, get_cluster, prepare, send, settings

SCRIPT = {"script": "#!/bin/sh\nsleep 100", "environment": ["PATH=/bin"], "current_working_directory": "/tmp"}


def custom(values):
    return {"slurmCustomSettings": settings(**values)} if values else {}


class Site:
    """The cluster `demo`. Its groups have four CPUs a node."""

    def __init__(self, emulator, version="25.11", accounting=False, size="SMALL", slurm=(), **values):
        self.emulator, self.pcs, self.groups = prepare(emulator), emulator.client("pcs"), {}
        self.prefix = f"v0.0.{ {'25.05': 43, '25.11': 44, '26.05': 45}[version] }"
        configuration = {
            "slurmRest": {"mode": "STANDARD"},
            "accounting": {"mode": "STANDARD" if accounting else "NONE"},
        }
        create_cluster(
            self.pcs, version=version, size=size, slurmConfiguration=configuration | custom(values) | dict(slurm)
        )
        emulator.settle()

    def group(self, name="compute", kind="c6i.2xlarge", least=0, most=4, **values):
        slurm = {"slurmConfiguration": custom(values)} if values else {}
        self.groups[name] = create_group(
            self.pcs, name, least=least, most=most, instanceConfigs=[{"instanceType": kind}], **slurm
        )
        self.emulator.settle()
        return self

    def queue(self, name="jobs", groups=("compute",), **values):
        entries = [{"computeNodeGroupId": self.groups[group]["id"]} for group in groups]
        self.pcs.create_queue(
            clusterIdentifier="demo",
            queueName=name,
            computeNodeGroupConfigurations=entries,
            slurmConfiguration=custom(values),
        )
        self.emulator.settle()
        return self

    @property
    def key(self):
        secret = get_cluster(self.pcs)["slurmConfiguration"]["jwtAuth"]["jwtKey"]["secretArn"]
        return base64.b64decode(
            self.emulator.client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"]
        )

    def call(self, method, path, body=None, user="alice", token=None, root="slurm"):
        headers = {
            "Authorization": f"Bearer {token or self.emulator.slurm_token('demo', user)}",
            "Content-Type": "application/json",
        }
        data = b"" if body is None else json.dumps(body).encode()
        status, content = send(self.emulator.endpoint_url, method, f"/{root}/{self.prefix}/{path}", data, headers)
        return status, json.loads(content) if content.startswith(b"{") else content.decode()

    def run(self, command, user="alice", stdin=""):
        return self.emulator.shell("demo", command, user=user, stdin=stdin)

    def sh(self, command, user="alice", stdin=""):
        """The output of a command that must succeed."""
        done = self.run(command, user, stdin)
        assert done.exit_code == 0, done
        return done.stdout

    def jobs(self, *members):
        shown = [tuple(getattr(job, member) for member in members) for job in self.emulator.jobs("demo")]
        return [each[0] for each in shown] if len(members) == 1 else shown


def login_site(emulator):
    """With accounting, and the queues compute, gpu and short. No node is up."""
    site = Site(emulator, accounting=True).group(RealMemory="7000").group("gpu", "g4dn.2xlarge", most=2)
    return site.queue("compute").queue("gpu", ["gpu"]).queue("short", MaxTime="10", DefaultTime="5")


def claims(name, uid, now):
    identity = {"name": name, "gecos": name, "dir": f"/home/{name}", "shell": "/bin/bash", "gids": [uid]}
    return {"iat": int(now), "exp": int(now) + 3600, "sun": name, "uid": uid, "gid": uid, "id": identity}
