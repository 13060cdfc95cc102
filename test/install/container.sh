#!/bin/bash
# Runs a command as root in a throwaway copy of this machine. The copy has its own systemd, none of
# this machine's services, and no network but loopback. What is written in it stays in memory.
# usage: container.sh COMMAND...
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")

# In a mount namespace of its own, the mounts end with the script, however that ends.
if [ -z "${CONTAINER_SCRATCH:-}" ]; then
    scratch=$(mktemp -d)
    trap 'rmdir "$scratch"' EXIT
    CONTAINER_SCRATCH=$scratch unshare --mount --propagation private "$0" "$@"
    exit
fi

mount -t tmpfs nspawn /run
mount -t tmpfs scratch "$CONTAINER_SCRATCH"
cd "$CONTAINER_SCRATCH"
mkdir changes work root
mount -t overlay copy -o lowerdir=/,upperdir=changes,workdir=work root
rm -f root/usr/sbin/policy-rc.d

# The checkout moves to where only root can see it, so nothing installed can lean on it.
systemd-nspawn --quiet --register=no --keep-unit --machine="belfry-test-$$" --directory=root \
    --private-network --link-journal=no --console=passive --tmpfs=/etc/systemd/system \
    --tmpfs=/root:mode=700 --tmpfs="$checkout" --bind-ro="$checkout:/root/checkout" \
    --boot -- systemd.unit=sysinit.target &>boot.log &
nspawn=$!

# Where no systemd runs outside, nobody else removes the empty control groups that nspawn leaves.
finish() {
    kill "$nspawn" || true
    wait "$nspawn" || true
    rmdir /sys/fs/cgroup{,/systemd,/unified}/{payload/init.scope,payload,supervisor} 2>/dev/null ||
        true
}
trap finish EXIT

inside() {
    nsenter --target "$(pgrep --parent "$nspawn" --exact systemd)" --all --root \
        env --ignore-environment --chdir=/root/checkout PATH=/usr/local/bin:/usr/sbin:/usr/bin \
        HOME=/root LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 "$@"
}

until inside systemctl --quiet is-active sysinit.target 2>/dev/null; do
    if [ "$SECONDS" -gt 60 ] || ! kill -0 "$nspawn"; then
        cat boot.log >&2
        echo "The container did not start." >&2
        exit 1
    fi
    sleep 0.2
done

inside "$@"
