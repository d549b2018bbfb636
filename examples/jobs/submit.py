"""Runs a script on a PCS cluster through Slurm's REST API. Nothing here knows of the emulator."""

import base64
import time

import boto3
import jwt
import requests


def run(cluster_name, queue, script, user="ec2-user", uid=1000):
    """Gives the state in which the job ends."""
    cluster = boto3.client("pcs").get_cluster(clusterIdentifier=cluster_name)["cluster"]
    endpoint = next(each for each in cluster["endpoints"] if each["type"] == "SLURMRESTD")
    url = f"http://{endpoint['privateIpAddress']}:{endpoint['port']}/slurm/v0.0.43"
    secret_arn = cluster["slurmConfiguration"]["jwtAuth"]["jwtKey"]["secretArn"]
    key = base64.b64decode(boto3.client("secretsmanager").get_secret_value(SecretId=secret_arn)["SecretString"])

    def call(method, path, body=None):
        identity = {"name": user, "gecos": user, "dir": f"/home/{user}", "shell": "/bin/bash", "gids": [uid]}
        claims = {"iat": int(time.time()), "exp": int(time.time()) + 300, "uid": uid, "gid": uid, "id": identity}
        with requests.Session() as http:
            http.trust_env = False  # The address is private, so no proxy can reach it.
            reply = http.request(
                method,
                f"{url}/{path}",
                json=body,
                headers={"Authorization": f"Bearer {jwt.encode(claims, key)}"},
                timeout=30,
            )
        reply.raise_for_status()
        return reply.json()

    job = {"partition": queue, "script": script, "current_working_directory": "/tmp", "environment": ["PATH=/bin"]}
    job_id = call("POST", "job/submit", {"job": job})["job_id"]
    while (state := call("GET", f"job/{job_id}")["jobs"][0]["job_state"][0]) in ("PENDING", "RUNNING"):
        time.sleep(60)
    return state
