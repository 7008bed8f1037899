# Shared by scripts/setup, scripts/test and .ci/run, which set $project to the checkout.

PATH=$PATH:/usr/sbin:/sbin

fail() {
  echo "hive: $*" >&2
  exit 1
}

has_command() {
  command -v "$1" >/dev/null 2>&1
}

run_as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    has_command sudo || fail "There is no sudo here. As root, run this, then try again: $*"
    echo "Using sudo to run: $*"
    sudo "$@"
  fi
}

check_system() {
  [ "$(uname -s)" = Linux ] || fail "Hive needs Linux or WSL2, and this is $(uname -s). Use a Linux VM."
  has_command git || fail 'Git is missing. Install Git 2.38 or newer.'
  has_command node && has_command npm || fail 'Node or npm is missing. Install Node 20.19 or newer, with npm.'
  node -e 'const [a, b] = process.versions.node.split("."); process.exitCode = a * 1000 + +b < 20019 ? 1 : 0' ||
    fail "Node $(node --version) is too old. Install Node 20.19 or newer."
}

detect_package_manager() {
  for manager in apt-get dnf pacman zypper; do
    if has_command "$manager"; then echo "$manager" && return; fi
  done
}

# get_package_name MANAGER PROGRAM
get_package_name() {
  case $1:$2 in
    *:fusermount3) echo fuse3 ;;
    *:bwrap) echo bubblewrap ;;
    *:nft) echo nftables ;;
    *:inotifywait) echo inotify-tools ;;
    *:rg) echo ripgrep ;;
    *:unshare | *:setpriv | *:flock) echo util-linux ;;
    dnf:vim) echo vim-enhanced ;;
    dnf:ip) echo iproute ;;
    *:ip) echo iproute2 ;;
    apt-get:ssh-keygen) echo openssh-client ;;
    pacman:ssh-keygen) echo openssh ;;
    *:ssh-keygen) echo openssh-clients ;;
    pacman:python3) echo python ;;
    *) echo "$2" ;;
  esac
}

# install_programs PROGRAM...: installs the package of each PROGRAM that is not on the PATH.
install_programs() {
  manager=$(detect_package_manager)
  packages=
  for program in "$@"; do
    has_command "$program" || has_command "$program-browser" || packages="$packages $(get_package_name "$manager" "$program")"
  done
  [ -n "$packages" ] || return 0
  echo "Installing system packages:$packages"
  case $manager in
    apt-get)
      run_as_root apt-get update -qq || echo 'Some package lists are out of date. Continuing with the cached lists.'
      run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
      ;;
    dnf) run_as_root dnf install -y $packages ;;
    pacman) run_as_root pacman -S --needed --noconfirm $packages ;;
    zypper) run_as_root zypper --non-interactive install $packages ;;
    *) fail "Install these with your package manager, then try again:$packages" ;;
  esac
}

ensure_fuse_access() {
  [ -c /dev/fuse ] || { has_command modprobe && run_as_root modprobe fuse && [ -c /dev/fuse ]; } ||
    fail 'There is no /dev/fuse. In a container, start it with "--device /dev/fuse --cap-add SYS_ADMIN".'
  if [ ! -w /dev/fuse ]; then
    echo 'Only root may open /dev/fuse here. Setting its mode to 666, the default on most systems.'
    run_as_root chmod 666 /dev/fuse
  fi
}

install_node_modules() {
  installed_lockfile=$project/node_modules/.package-lock.json
  if [ ! -d "$project/node_modules/esbuild" ] || [ "$project/package-lock.json" -nt "$installed_lockfile" ]; then
    echo 'Installing npm packages.'
    (cd "$project" && npm ci --include=dev --no-audit --no-fund --loglevel=error)
  fi
}
