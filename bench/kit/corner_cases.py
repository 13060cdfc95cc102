"""What the benchmark `corners` times beside the routes of test/tour_kit.py."""

import datetime
import hashlib
import json
from pathlib import Path

USER = "/v1/users/{user}"
KINDS = "users", "follows", "devices", "items"

# What each page of the console asks for as it opens.
PAGES = {
    "": ["/v1/status"],
    "compose": ["/categories", "/v1/audiences?limit=100", "/v1/pushes/status"],
    "pushes": ["/v1/pushes?origin=broadcast", "/v1/pushes/status", "/v1/users?ids={user}"],
    "pushes/ID": ["/v1/pushes/{broadcast}", "/v1/pushes/status", "/v1/users?ids={user}"],
    "trace?who=": ["/v1/pushes?origin=broadcast&limit=50", USER, f"{USER}/push-preferences",
                   "/v1/devices?user={user}", f"{USER}/pushes"],
    "trace?who=&push=": ["/v1/pushes?origin=broadcast&limit=50", "/v1/users/{follower}",
                         "/v1/pushes/{broadcast}/trace?user={follower}"],
    "users?q=": ["/v1/users?q=user"],
    "users/ID": [USER, "/v1/devices?user={user}"],
    "users/ID?tab=pushes": [USER, f"{USER}/pushes"],
    "users/ID?tab=items": [USER, f"{USER}/items"],
    "items": ["/v1/items"],
    "items/ID": ["/v1/items/{item}", "/v1/groups/{group}", "/v1/items/{item}/comments"],
    "reports": ["/v1/reports?state=open&order=oldest", "/v1/items?ids={item}",
                "/v1/users?ids={user}"],
    "devices": ["/v1/devices/reports/latest"],
    "operators": ["/operators"],
    "keys": ["/keys"],
    "audit": ["/audit"],
    "account": ["/session"],
}

# `check` is first: it fails if the crowd's counts are wrong, and then sees nothing but the crowd.
COMMANDS = [
    "check",
    "migrate",
    "doctor --offline",
    "keys list",
    "keys create bench --scopes read",
    "operators list",
    "reference openapi",
    *(f"export {kind} {{folder}}/{kind}.out" for kind in KINDS),
    "backup --dir {stack} {folder}/backup",
    "restore --dir {folder}/restored {folder}/backup",
    *(f"import {kind} {{folder}}/{kind}.csv" for kind in KINDS),
    "logs --dir {folder} --user 7",
    "logs report --dir {folder}",
]

# These run until they are stopped.
NOT_TIMED = ["up", "serve", "sink"]


def write_log(path: Path, users: int) -> None:
    """Ten requests of each user."""
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    with open(path, "w") as file:
        for number in range(10 * users):
            line = {"time": now, "role": "list", "request_id": f"{number:032x}", "method": "GET",
                    "route": f"/v1/route-{number % 90}", "status": 200,
                    "user": str(1 + number % users), "address": "127.0.0.1",
                    "client": f"app/{number % 40}", "bytes": 9000, "sql": 0, "mysql_us": 0,
                    "memcached_us": 0, "total_us": number % 5000, "params": {"limit": 20}}
            print(json.dumps(line, separators=(",", ":")), file=file)


def write_inputs(folder: Path, count: int) -> None:
    """All follows are of one user, and all items by one."""
    folder.mkdir()
    write_log(folder / "access.log", count)
    names = [f"{folder.name}-{number}" for number in range(count)]
    files = {
        "users": ["external_id,name", *(f"{name},A name" for name in names)],
        "follows": ["follower,followee", *(f"{name},{folder.name}" for name in names)],
        "devices": ["device_id,user,provider,token", *(
            f"{name},{name},apns,{hashlib.sha256(name.encode()).hexdigest()}" for name in names)],
        "items": ["external_id,author,title", *(f"{name},{folder.name},A title" for name in names)],
    }
    for kind, lines in files.items():
        (folder / f"{kind}.csv").write_text("\n".join(lines) + "\n")
