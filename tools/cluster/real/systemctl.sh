#!/usr/bin/env bash
# What kubeadm asks of systemd. It starts the kubelet as the unit in Kubernetes' packages does, but only once.
set -euo pipefail
pid_file=/run/kubelet.pid

stop() { [[ ! -f $pid_file ]] || { kill "$(<"$pid_file")" && rm "$pid_file"; }; }

case "$*" in
  "stop kubelet") stop ;;
  "start kubelet" | "restart kubelet")
    stop
    # shellcheck source=/dev/null
    source /var/lib/kubelet/kubeadm-flags.env
    read -r -a flags <<<"$KUBELET_KUBEADM_ARGS"
    kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \
      --config=/var/lib/kubelet/config.yaml "${flags[@]}" </dev/null &>>/var/log/kubelet.log &
    echo $! >"$pid_file"
    ;;
  "status kubelet" | "is-enabled kubelet" | "daemon-reload") ;;
  *) echo "Unit could not be found." && exit 4 ;;
esac
