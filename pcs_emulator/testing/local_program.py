"""One of Slurm's commands, for a cluster of pcs-emulator. `pcs-emulator slurm-commands` wrote it."""

# This file's text is the program, so it imports only the standard library, and only what starts quickly.
import json
import os
import select
import socket
import sys

SENT_VARIABLES = ("SACCT_", "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SLURM_", "SQUEUE_", "SRUN_")
SECRET_VARIABLES = ("SLURM_JWT",)
MAX_CONTENT = 1024 * 1024
INPUT_WAIT_SECONDS = 2


def main(program: str, host: str, port: int, path: str, cluster: str, user: str) -> int:
    try:
        request = _request(program) | {"cluster": cluster, "user": user}
        reply = json.loads(_post(host, port, path, request))
        if wanted := reply.get("wanted_file"):
            reply = json.loads(_post(host, port, path, request | {"content": _content(wanted)}))
    except FileNotFoundError:
        reply = {"message": "The working directory no longer exists."}
    except OverflowError as error:
        reply = {"message": str(error)}
    except (OSError, ValueError) as error:
        reply = {"message": f"No emulator answers at {host}:{port}: {error}"}
    if "exit_code" not in reply:
        reply = {"stdout": "", "stderr": f"{program}: error: {reply.get('message')}\n", "exit_code": 1}
    try:
        for descriptor, text in ((2, reply["stderr"]), (1, reply["stdout"])):
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(text.encode())
    except BrokenPipeError:
        return 141  # As if SIGPIPE had ended it.
    return int(reply["exit_code"])


def _request(program: str) -> dict[str, object]:
    names = [name for name in os.environ if name.startswith(SENT_VARIABLES) and name not in SECRET_VARIABLES]
    return {
        "arguments": [_as_text(word) for word in sys.argv[1:]],
        "content": _input_if_any() if _reads_input(program) else None,
        "directory": _as_text(os.getcwd()),
        "environment": {_as_text(name): _as_text(os.environ[name]) for name in names},
        "program": program,
    }


def _as_text(word: str) -> str:
    return os.fsencode(word).decode(errors="replace")


def _reads_input(program: str) -> bool:
    """sbatch is told whether to read its own, and sacctmgr reads only the answer to its question."""
    is_immediate = any(
        word == "--immediate" or (word[:1] == "-" and word[1:2] != "-" and "i" in word) for word in sys.argv
    )
    changes = any(word.lower()[:3] in ("add", "cre", "del", "mod", "rem", "upd") for word in sys.argv[1:])
    return program == "srun" or (program == "sacctmgr" and changes and not is_immediate)


def _input_if_any() -> str | bool | None:
    """A caller may leave it open and never write."""
    if not sys.stdin or os.isatty(0) or not select.select([0], [], [], INPUT_WAIT_SECONDS)[0]:
        return None
    return _content("/dev/stdin") or None


def _content(path: str) -> str | bool:
    try:
        with open(0 if path == "/dev/stdin" else path, "rb") as file:
            content = file.read(MAX_CONTENT + 1)
    except OSError:
        return False
    if len(content) > MAX_CONTENT:
        raise OverflowError(f"pcs-emulator takes at most {MAX_CONTENT} bytes from {path}.")
    return content.decode(errors="replace")


def _post(host: str, port: int, path: str, members: dict[str, object]) -> bytes:
    """http.client alone would take longer to import than all the rest takes to run."""
    body = json.dumps(members).encode()
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    head = f"POST {path} HTTP/1.0\r\nHost: {authority}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((host.encode(), port)) as connection:  # type: ignore[arg-type]
        connection.sendall(head.encode() + body)
        reply = b"".join(iter(lambda: connection.recv(65_536), b""))
    return reply.partition(b"\r\n\r\n")[2]
