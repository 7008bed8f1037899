#!/bin/sh
# Run by root inside a private mount namespace: runs a command as nobody, with /dev/fuse at mode 666, the desktop default.
set -eu
mkdir devices
mount -t tmpfs tmpfs devices
mknod -m 666 devices/fuse c 10 229
mount --bind devices/fuse /dev/fuse
exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
