#!/usr/bin/env bash
# Writes the plain manifests from the chart, into deploy or the folder given. It needs helm.
set -euo pipefail
chart=$(dirname "${BASH_SOURCE[0]}")/../deploy/chart
folder=${1:-$chart/..}

# render FILE [HELM OPTION]...
render() {
  mkdir -p "$(dirname "$folder/$1")"
  {
    echo "# tools/manifests.sh writes this from the chart."
    helm template stowage "$chart" --namespace kube-system --kube-version 1.34.0 --show-only "templates/${1##*/}" "${@:2}" |
      sed '1d; /^# Source: /d; /^$/d'
  } >"$folder/$1"
}

render controller.yaml
render policy.yaml
render rbac.yaml
render optional/bind.yaml --set steering=bind
render optional/tokens.yaml --set mintTokens=true
