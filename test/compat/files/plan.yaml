formatVersion: 1
status: FEASIBLE
nodes:
  - name: general-1
    nodePool: general
    offeringId: large/east/east-b/on-demand
    instanceType: large
    region: east
    zone: east-b
    capacityType: on-demand
    pricePerHour: 0.324
    labels:
      team: shop
    pods:
      - default/router
      - default/web-1
      - default/web-2
      - default/web-3
    commitment: ""
    allocatable:
      attachable-volumes/disk.example.com: "16"
      cpu: "7900m"
      example.com/fuse: "20"
      hugepages-1Gi: "2Gi"
      memory: "28Gi"
      pods: "60"
    requested:
      cpu: "6100m"
      example.com/fuse: "1"
      hugepages-1Gi: "2Gi"
      ignored.example.com/token: "1"
      memory: "7232Mi"
      pods: "6"
    hugepages:
      hugepages-1Gi: "2Gi"
    headroom:
      - stowage.headroom/general.burst-0
    fallbacks: []
  - name: general-2
    nodePool: general
    offeringId: small/east/east-a/spot
    instanceType: small
    region: east
    zone: east-a
    capacityType: spot
    pricePerHour: 0.04
    labels:
      team: shop
    pods:
      - default/web-4
    commitment: ""
    allocatable:
      attachable-volumes/disk.example.com: "4"
      cpu: "1900m"
      example.com/fuse: "20"
      hugepages-1Gi: "0"
      memory: "7Gi"
      pods: "30"
    requested:
      cpu: "1600m"
      memory: "2112Mi"
      pods: "2"
    hugepages: {}
    headroom: []
    fallbacks: []
  - name: general-3
    nodePool: general
    offeringId: small/east/east-a/spot
    instanceType: small
    region: east
    zone: east-a
    capacityType: spot
    pricePerHour: 0.04
    labels:
      team: shop
    pods:
      - default/web-5
    commitment: ""
    allocatable:
      attachable-volumes/disk.example.com: "4"
      cpu: "1900m"
      example.com/fuse: "20"
      hugepages-1Gi: "0"
      memory: "7Gi"
      pods: "30"
    requested:
      cpu: "1600m"
      memory: "2112Mi"
      pods: "2"
    hugepages: {}
    headroom: []
    fallbacks: []
  - name: gpus-1
    nodePool: gpus
    offeringId: gpu/west//on-demand
    instanceType: gpu
    region: west
    zone: ""
    capacityType: on-demand
    pricePerHour: 0.61
    labels: {}
    pods:
      - default/train-0
      - default/train-1
    commitment: "gpu deal"
    allocatable:
      attachable-volumes/disk.example.com: "16"
      cpu: "8"
      memory: "64Gi"
      nvidia.com/gpu: "2"
      pods: "60"
    requested:
      cpu: "4"
      nvidia.com/gpu: "2"
      pods: "2"
    hugepages: {}
    headroom: []
    fallbacks: []
existingNodes:
  - name: old
    pods:
      - default/web-0
    headroom: []
unschedulable:
  - pod: default/giant
    reason: TOO_LARGE
    message: "it needs cpu 64, but the largest node that pool general can launch for it, large, has cpu 7.01 after daemons and headroom; lower its requests"
removeNodes: []
pricePerHour: 1.014
lowerBoundPerHour: 0.743333334
clusterPriceBefore: 0.5
clusterPriceAfter: 1.514
nodeSpreadCostPerHour: 0
bindOrder:
  - default/web-0
  - default/web-1
  - default/web-2
  - default/web-3
  - default/router
  - default/web-4
  - default/web-5
unpricedNodes: []
warnings:
  - "These prices are made up."
