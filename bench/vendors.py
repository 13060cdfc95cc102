"""Each vendor's rate through the whole stack, with prompt replies and with late ones."""

import functools
from pathlib import Path

from harness import Stack, wait_until

from .kit import apns, servers, world
from .kit.measure import Contender, compare
from .kit.options import Options

PROVIDERS = ["apns", "fcm", "xiaomi", "getui", "jpush", "huawei", "webhook"]
NO_QUOTAS = "[provider.fcm]\nquota = 0\n[provider.huawei]\nquota = 0\n"


def devices_each(options: Options) -> int:
    return options.devices // 5


def phones(options: Options) -> Path:
    """The users who follow `ext:PROVIDER` have one device each, with that provider."""
    owners = [(number, PROVIDERS[number // devices_each(options)])
              for number in range(devices_each(options) * len(PROVIDERS))]

    def fill(stack: Stack) -> None:
        world.load(stack, "devices", "device_id,user,provider,token",
                   ((f"phone-{number}", number, provider, world.device_token(number))
                    for number, provider in owners))
        world.load(stack, "follows", "follower,followee", owners)

    return world.kept(f"vendors-{options.devices}", fill)


def prepare(options: Options) -> None:
    phones(options)


def reset(stack: Stack, delay_ms: int) -> None:
    stack.sink.reset()
    stack.sink.behave(delay_ms=delay_ms, keep=0)


def push(stack: Stack, provider: str) -> None:
    order = {"audience": {"followers_of": f"ext:{provider}"}, "category": "transactional",
             "message": apns.MESSAGE}
    path = "/v1/pushes/" + stack.server.post("/v1/pushes", order, check=False)["id"]
    wait_until(lambda: stack.server.get(path, check=False)["state"] == "done",
               timeout=3600, interval=0.2)


def contender(options: Options, stack: Stack, provider: str, delay_ms: int) -> Contender:
    send = functools.partial(push, stack, provider)
    return Contender(provider, functools.partial(apns.timed, stack, devices_each(options), send),
                     servers.pids(stack, "sender"), servers.pids(stack, "sink", "mysql", "push"),
                     functools.partial(reset, stack, delay_ms))


def run(options: Options) -> None:
    with servers.copy_of(options, phones(options), NO_QUOTAS) as stack:
        for delay_ms in [0, 150]:
            title = f"Vendors with replies delayed {delay_ms} ms; the ratio is APNs to each"
            if options.wants(title):
                compare(options, title,
                        [contender(options, stack, each, delay_ms) for each in PROVIDERS])
