#!/usr/bin/env bash
# The first process of a machine, in the namespaces that machine.py has made. It stands in for an image that has the
# kubelet, kubeadm and containerd installed, and for cloud-init, which runs the boot data.
set -euo pipefail
mapfile -t binaries <<<"$PROGRAMS"

if [[ ${1:-} != --in-cgroups ]]; then
  while read -r group; do echo 0 >"$group/cgroup.procs"; done <<<"$CGROUPS"
  exec unshare --cgroup "$0" --in-cgroups
fi

# The machine sees the computer's files. What it writes is kept in memory, except in /run/machine and /var/log.
cd "$FOLDER"
mkdir disk
mount -t tmpfs none disk
mkdir disk/{changes,work,root}
mount -t overlay overlay -o lowerdir=/,upperdir=disk/changes,workdir=disk/work disk/root
root=$FOLDER/disk/root
mount -t tmpfs none "$root/run"
mount -t tmpfs -o "size=$DISK" none "$root/var/lib"
mount --rbind /dev "$root/dev"
mkdir "$root"/run/{machine,images,bin}
mount --bind "$FOLDER" "$root/run/machine"
mkdir log
mount --bind log "$root/var/log"
mount --bind -o ro "$IMAGES" "$root/run/images"
for program in "${binaries[@]}"; do
  touch "$root/run/bin/${program##*/}"
  mount --bind -o ro "$program" "$root/run/bin/${program##*/}"
done
install "$(dirname "$0")/systemctl.sh" "$root/run/bin/systemctl"

# Of the kernel's settings, only those of its own network can be changed.
mount -t proc proc "$root/proc"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount --rbind -o ro "$root/proc/sys" "$root/proc/sys"
while read -r file; do mount --bind "sysctl/$file" "$root/proc/sys/$file"; done < <(find sysctl -type f -printf '%P\n')
mount --bind meminfo "$root/proc/meminfo"
mount -t sysfs -o ro sysfs "$root/sys"
mount --bind system "$root/sys/devices/system"
mount --bind mm "$root/sys/kernel/mm"

if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
  mount -t cgroup2 none "$root/sys/fs/cgroup"
  # A group that hands controllers to its children holds no process itself.
  mkdir "$root/sys/fs/cgroup/init"
  echo 0 >"$root/sys/fs/cgroup/init/cgroup.procs"
  sed 's/[^ ]*/+&/g' "$root/sys/fs/cgroup/cgroup.controllers" >"$root/sys/fs/cgroup/cgroup.subtree_control"
else
  mount -t tmpfs none "$root/sys/fs/cgroup"
  while read -r point options; do
    mkdir "$root$point"
    mount -t cgroup -o "$options" cgroup "$root$point"
  done < <(findmnt --raw --noheadings --types cgroup --output TARGET,FS-OPTIONS | sed -n 's/release_agent=[^,]*,//; \#^/sys/fs/cgroup/#p')
fi

cd "$root"
mkdir run/old
pivot_root . run/old
cd /
umount --lazy /run/old
mount --make-rshared /
export PATH=/run/bin:$PATH
rm -rf /etc/{resolv.conf,hosts,kubernetes}
touch /etc/resolv.conf
hostname --file /run/machine/hostname
echo "127.0.0.1 localhost $(hostname)" >/etc/hosts
echo 1 >/proc/sys/net/ipv4/ip_forward

containerd --config /run/machine/containerd.toml &>/var/log/containerd.log &
# ctr waits for the socket to appear, but gives up if it is there and does not listen yet.
until ctr version &>/dev/null; do
  kill -0 $! || { tail /var/log/containerd.log && exit 1; }
  sleep 0.2
done
for image in /run/images/*.tar; do ctr --connect-timeout 2m --namespace k8s.io images import "$image"; done
if sh /run/machine/boot-data; then echo "The boot data is done."; else echo "The boot data has failed."; fi
sleep infinity &
wait
