"""Gives the model small tasks through `exec`, and judges what came of them."""

import json
import re
import shutil
from dataclasses import dataclass, field

from client import Api, Client, tool_name
from server import Server

FILES = {
    "notes.txt": "The password is walrus-7391.\n",
    "config.txt": "name = demo\ncolor = red\nsize = 3\n",
    "build.sh": "echo The winning number is $((6007 * 7)) | tee result.txt\n",
}


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    tool: str
    answer_contains: str = ""
    changed_files: dict[str, str] = field(default_factory=dict)


# A model of this size needs one plain task at a time. No prompt gives its answer away.
TASKS = [
    Task(
        name="read",
        prompt="Read the file notes.txt and tell me the password.",
        tool="read_file",
        answer_contains="walrus-7391",
    ),
    Task(
        name="edit",
        prompt='Read the file config.txt. Then use edit_file to replace "red" with "blue" in it.',
        tool="edit_file",
        changed_files={"config.txt": "name = demo\ncolor = blue\nsize = 3\n"},
    ),
    Task(
        name="run",
        # Left to choose the arguments, the model tends to invent a `cwd`.
        prompt='Call run_shell_command with {"command": "bash build.sh"}. What is the winning number?',
        tool="run_shell_command",
        answer_contains="42049",
        changed_files={"result.txt": "The winning number is 42049\n"},
    ),
]


def check_task(server: Server, client: Client, api: Api, task: Task) -> list[str]:
    """Returns the faults found, followed by the output of `exec` if there are any."""
    shutil.rmtree(client.root)
    client.root.mkdir()
    for name, content in FILES.items():
        (client.root / name).write_text(content)

    result = client.exec(api, task.prompt)

    offered = [tool_name(tool) for tool in client.tools(api.format)]
    faults = check_requests(server.take_log(), api, offered)
    if result.returncode != 0:
        faults.append(f"exec ended with status {result.returncode}")
    if f"> {task.tool} " not in result.stderr:
        faults.append(f"exec shows no call of {task.tool}")
    if not result.stdout.strip():
        faults.append("there is no answer")
    elif task.answer_contains not in result.stdout:
        faults.append(f"the answer lacks {task.answer_contains}")
    files = {
        str(path.relative_to(client.root)): path.read_text(errors="replace")
        for path in client.root.rglob("*")
        if path.is_file()
    }
    expected = FILES | task.changed_files
    faults += [
        f"{name} holds {files.get(name)!r}, not {expected.get(name)!r}"
        for name in sorted(files | expected)
        if files.get(name) != expected.get(name)
    ]
    if faults:
        faults += [f"stderr: {line}" for line in result.stderr.splitlines()]
        faults += [f"stdout: {line}" for line in result.stdout.splitlines()]
    return faults


def check_requests(log: str, api: Api, offered: list[str]) -> list[str]:
    """Judges a run from the server's side."""
    bodies = re.findall(r"log_server_r: request: +(\{.*)", log)
    requests = [json.loads(body) for body in bodies]
    streams = log.count("all results received, terminating stream")
    faults = []
    if len(requests) < 2:
        faults.append("no request brought the server a tool's result")
    if log.count(f"done request: POST {api.endpoint} ") != len(requests):
        faults.append(f"not every request went to {api.endpoint}")
    if streams != len(requests):
        faults.append(f"the server streamed {streams} of {len(requests)} replies")
    if any(list(map(tool_name, body.get("tools", []))) != offered for body in requests):
        faults.append("not every request offered all the tools")
    if "failed to parse grammar" in log:
        faults.append("the server answered without a grammar")
    return faults
