# Stowage's kinds; docs/manifests.md explains their fields.
#
# The API server drops an unknown field unless the client asks for strict validation, and a pool would then buy without
# its misspelt limit. So each `strict` object keeps unknown fields, and its rule refuses them by counting the known ones.
# Older servers take a rule only if they can bound its cost, hence the lists of names and each maxItems. A field with no
# type takes any scalar, as the reader does: cpu may be 0.5 or 500m.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepools.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: NodePool, plural: nodepools, singular: nodepool, shortNames: [stowpool, stowpools], categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Nodes, type: integer, jsonPath: .status.nodes}
        - {name: Dollars/h, type: string, jsonPath: .status.pricePerHour}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Class, type: string, jsonPath: '.status.conditions[?(@.type=="NodeClassReady")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata', 'spec',
                'status'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description: What Stowage may launch.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['template', 'weight', 'limits', 'replicas', 'disruption',
                    'regionPolicy', 'topologySpreadConstraints', 'resources', 'ignoredResources',
                    'headroom', 'devices'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              properties:
                template:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['metadata', 'spec'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: What its nodes are like.
                  properties:
                    metadata:
                      <<: *strict
                      x-kubernetes-validations:
                        - rule: "size(dyn(self)) == size(['labels', 'annotations'].filter(k, dyn(self)[?k].hasValue()))"
                          message: *unknown
                      properties:
                        labels:
                          type: object
                          additionalProperties: &text {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                        annotations: {type: object, additionalProperties: *text}
                    spec:
                      <<: *strict
                      x-kubernetes-validations:
                        - rule: "size(dyn(self)) == size(['requirements', 'taints', 'startupTaints', 'nodeClassRef',
                            'expireAfter', 'terminationGracePeriod', 'kubelet',
                            'resources'].filter(k, dyn(self)[?k].hasValue()))"
                          message: *unknown
                      properties:
                        requirements:
                          type: array
                          maxItems: 1000
                          description: Which offerings may be launched.
                          items:
                            <<: *strict
                            x-kubernetes-validations:
                              - rule: "size(dyn(self)) == size(['key', 'operator', 'values',
                                  'minValues'].filter(k, dyn(self)[?k].hasValue()))"
                                message: *unknown
                            required: [key, operator]
                            properties:
                              key: {type: string}
                              operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte]}
                              values: {type: array, items: *text}
                              minValues:
                                <<: &positive
                                  x-kubernetes-int-or-string: true
                                  minimum: 1
                                  pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                                maximum: 1000
                        taints: &taints
                          type: array
                          maxItems: 1000
                          items:
                            <<: *strict
                            x-kubernetes-validations:
                              - rule: "size(dyn(self)) == size(['key', 'value', 'effect',
                                  'timeAdded'].filter(k, dyn(self)[?k].hasValue()))"
                                message: *unknown
                            required: [key, effect]
                            properties:
                              key: {type: string}
                              value: &scalar {x-kubernetes-preserve-unknown-fields: true}
                              effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                              timeAdded: {type: string}
                        startupTaints:
                          {<<: *taints, description: "Gone once a node is ready, so pods need not tolerate them."}
                        nodeClassRef:
                          <<: *strict
                          x-kubernetes-validations:
                            - rule: "size(dyn(self)) == size(['name', 'kind', 'group',
                                'apiVersion'].filter(k, dyn(self)[?k].hasValue()))"
                              message: *unknown
                          description: How its machines are built.
                          properties:
                            {name: *scalar, kind: {type: string}, group: {type: string}, apiVersion: {type: string}}
                        expireAfter:
                          <<: &duration
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            maximum: 0
                            pattern: '^(Never|inf|0|\+?([0-9.]+(ns|us|ms|s|m|h))+)$'
                          description: "A node's longest life, or Never. By default 720h."
                        terminationGracePeriod:
                          {<<: *duration, description: How long a drain waits for protected pods. By default for ever.}
                        kubelet:
                          <<: *strict
                          x-kubernetes-validations:
                            - rule: "size(dyn(self)) == size(['maxPods', 'podsPerCore', 'kubeReserved',
                                'systemReserved', 'evictionHard', 'evictionSoft', 'evictionSoftGracePeriod',
                                'evictionMaxPodGracePeriod', 'clusterDNS', 'imageGCHighThresholdPercent',
                                'imageGCLowThresholdPercent', 'cpuCFSQuota'].filter(k, dyn(self)[?k].hasValue()))"
                              message: *unknown
                          description: Overrides the node class's.
                          properties:
                            maxPods: &count
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                            podsPerCore: *count
                            kubeReserved:
                              type: object
                              additionalProperties: &quantity
                                x-kubernetes-preserve-unknown-fields: true
                                minimum: 0
                                pattern: '^\s*\+?[0-9.]+([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?\s*$'
                            systemReserved: {type: object, additionalProperties: *quantity}
                            evictionHard: {type: object, additionalProperties: *text}
                            evictionSoft: {type: object, additionalProperties: *text}
                            evictionSoftGracePeriod: {type: object, additionalProperties: *text}
                            evictionMaxPodGracePeriod: *scalar
                            clusterDNS: {type: array, items: {type: string}}
                            imageGCHighThresholdPercent: *count
                            imageGCLowThresholdPercent: *count
                            cpuCFSQuota: &flag
                              x-kubernetes-preserve-unknown-fields: true
                              enum:
                                [true, false, "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES",
                                "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF", "y", "Y", "n", "N"]
                        resources:
                          type: object
                          maxProperties: 0
                          x-kubernetes-preserve-unknown-fields: true
                          description: "Empty, as Karpenter's v1beta1 prints it."
                weight: {<<: *count, description: A heavier pool is used first.}
                limits:
                  type: object
                  description: "On the capacity of its nodes, and on their number as nodes."
                  additionalProperties: *quantity
                replicas: {<<: *count, maximum: 100000, description: Makes it a static pool of this many nodes.}
                disruption:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['consolidationPolicy', 'consolidateAfter', 'expireAfter',
                        'repair', 'budgets'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: When its nodes may go.
                  properties:
                    consolidationPolicy:
                      {type: string, enum: [WhenEmptyOrUnderutilized, WhenEmpty, WhenUnderutilized, Balanced]}
                    consolidateAfter:
                      {<<: *duration, description: "How long after a node's pods last changed, or Never."}
                    expireAfter: {<<: *duration, description: Where Karpenter's v1beta1 keeps it.}
                    repair:
                      type: string
                      enum: [Unprotected, Always, Never]
                      description: Which unhealthy nodes are replaced.
                    budgets:
                      type: array
                      maxItems: 1000
                      description: How many nodes may be going at once. By default 10%.
                      items:
                        <<: *strict
                        x-kubernetes-validations:
                          - rule: "size(dyn(self)) == size(['nodes', 'reasons', 'schedule',
                              'duration'].filter(k, dyn(self)[?k].hasValue()))"
                            message: *unknown
                        properties:
                          nodes:
                            {x-kubernetes-int-or-string: true, minimum: 0, pattern: "^([0-9]+|0*(100|[0-9]{1,2})%)$"}
                          reasons: {type: array, items: {type: string, enum: [Empty, Underutilized, Drifted, Expired]}}
                          schedule: {type: string, description: "When it starts to hold, as cron in UTC."}
                          duration: *duration
                regionPolicy: {type: string, enum: [HomeFirst, Cheapest]}
                topologySpreadConstraints:
                  type: array
                  maxItems: 1000
                  description: How its nodes are spread.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['topologyKey', 'maxSkew', 'whenUnsatisfiable', 'by',
                          'weights'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [topologyKey]
                    properties:
                      topologyKey: {type: string}
                      maxSkew: *positive
                      whenUnsatisfiable: {type: string, enum: [DoNotSchedule, ScheduleAnyway]}
                      by: {type: string, enum: [nodes, cpu, pods]}
                      weights: {type: object, additionalProperties: {<<: *count, maximum: 1000000}}
                resources:
                  type: array
                  maxItems: 1000
                  description: What its nodes offer beyond what the cloud reports.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['name', 'quantity', 'percent', 'of', 'fromRequests',
                          'requirements'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [name]
                    properties:
                      name: {type: string}
                      quantity: *quantity
                      percent: *quantity
                      of: {type: string}
                      fromRequests: *flag
                      requirements: &of-a-rule
                        type: array
                        maxItems: 100
                        items:
                          <<: *strict
                          x-kubernetes-validations:
                            - rule: "size(dyn(self)) == size(['key', 'operator',
                                'values'].filter(k, dyn(self)[?k].hasValue()))"
                              message: *unknown
                          required: [key, operator]
                          properties:
                            key: {type: string}
                            operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte]}
                            values: {type: array, items: *text}
                devices:
                  type: array
                  maxItems: 1000
                  description: What drivers will publish for its nodes, written as in a ResourceSlice.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['driver', 'devices', 'sharedCounters', 'countedAs',
                          'requirements'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [driver]
                    properties:
                      driver: {type: string}
                      devices: &as-in-a-slice
                        {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                      sharedCounters: *as-in-a-slice
                      countedAs: {type: string, description: The resource under which a device plugin offers them.}
                      requirements: *of-a-rule
                ignoredResources:
                  {type: array, description: Patterns of the requests to leave out., items: {type: string}}
                headroom:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['percent', 'pods'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Spare room to keep.
                  properties:
                    percent: {<<: *count, maximum: 99}
                    pods:
                      type: array
                      maxItems: 1000
                      items:
                        <<: *strict
                        x-kubernetes-validations:
                          - rule: "size(dyn(self)) == size(['name', 'replicas', 'requests',
                              'nodeSelector'].filter(k, dyn(self)[?k].hasValue()))"
                            message: *unknown
                        required: [requests]
                        properties:
                          name: *scalar
                          replicas: *count
                          requests: {type: object, additionalProperties: *quantity}
                          nodeSelector: {type: object, additionalProperties: *text}
            status:
              type: object
              properties:
                nodes: {type: integer, description: How many machines the pool has.}
                pricePerHour: {type: string, description: Their list price in dollars.}
                resources: {type: object, description: Their capacity., additionalProperties: {type: string}}
                conditions:
                  type: array
                  description: "Ready, NodeClassReady, InterruptionNotices, LaunchesAllowed and BelowLimits."
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeclaims.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names:
    {kind: NodeClaim, plural: nodeclaims, singular: nodeclaim, shortNames: [stowclaim, stowclaims], categories: [stowage]}
  versions:
    # The status is no subresource, so that a claim is stored whole in one write and survives a backup and restore.
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Pool, type: string, jsonPath: .spec.pool}
        - {name: Type, type: string, jsonPath: ".spec.offerings[0].instanceType"}
        - {name: Capacity, type: string, jsonPath: ".spec.offerings[0].capacityType"}
        - {name: Zone, type: string, jsonPath: ".spec.offerings[0].zone"}
        - {name: Dollars/h, type: string, jsonPath: ".spec.offerings[0].pricePerHour"}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Drifted, type: string, jsonPath: '.status.conditions[?(@.type=="Drifted")].status'}
        - {name: Cause, type: string, jsonPath: .status.cause}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Kept, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Kept")].reason'}
        - {name: Node, type: string, priority: 1, jsonPath: .status.nodeName}
        - {name: Machine, type: string, priority: 1, jsonPath: .status.providerID}
        - {name: Failure, type: string, priority: 1, jsonPath: .status.failure.message}
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata', 'spec',
                'status'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description:
            "The record of one machine, written by the controller. Deleting it drains and terminates the machine."
          required: [spec, status]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['pool', 'uid', 'attempt', 'labels', 'taints', 'hugepages',
                    'offerings', 'expected', 'requests', 'expireAfter',
                    'terminationGracePeriod'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              properties:
                pool: {type: string}
                uid: {type: string, description: "With the attempt, the idempotency key of the launch."}
                attempt: {type: integer, minimum: 1}
                labels: {type: object, additionalProperties: {type: string}}
                taints:
                  type: array
                  maxItems: 1000
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['key', 'value', 'effect'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [key, effect]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                hugepages: {type: object, additionalProperties: {type: string}}
                offerings:
                  type: array
                  maxItems: 10000
                  description: "Best first. After the launch, only the one that was launched."
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['id', 'instanceType', 'region', 'zone', 'capacityType',
                          'pricePerHour', 'available', 'nodeClass', 'labels', 'capacity',
                          'allocatable'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      id: {type: string}
                      instanceType: {type: string}
                      region: {type: string}
                      zone: {type: string}
                      capacityType: {type: string}
                      pricePerHour: {type: string}
                      available: {type: integer, format: int64}
                      nodeClass: {type: string}
                      labels: {type: object, additionalProperties: {type: string}}
                      capacity: {type: object, additionalProperties: {type: string}}
                      allocatable: {type: object, additionalProperties: {type: string}}
                expected:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['capacity', 'allocatable'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: What the node should report.
                  properties:
                    capacity: {type: object, additionalProperties: {type: string}}
                    allocatable: {type: object, additionalProperties: {type: string}}
                requests:
                  type: object
                  description: Of the pods that it was planned for.
                  additionalProperties: {type: string}
                expireAfter:
                  type: string
                  pattern: '^(Never|inf|0|\+?([0-9.]+(ns|us|ms|s|m|h))+)$'
                  description: "Its pool's at the launch, such as 720h or Never."
                terminationGracePeriod:
                  type: string
                  pattern: '^(Never|inf|0|\+?([0-9.]+(ns|us|ms|s|m|h))+)$'
                  description: "Its pool's at the launch, such as 1h or Never."
            status:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['revision', 'phase', 'created', 'phaseSince', 'providerID',
                    'nodeName', 'pods', 'atRisk', 'cause', 'deadline', 'evicting', 'outOfSight',
                    'failure', 'conditions'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              required: [phase]
              properties:
                revision: {type: integer, format: int64, minimum: 0}
                phase: {type: string, enum: [Launching, Booting, Ready, Draining, Terminating]}
                created: {type: string, format: date-time}
                phaseSince: {type: string, format: date-time}
                providerID: {type: string}
                nodeName: {type: string}
                pods: {type: array, description: Pending pods that it keeps room for., items: {type: string}}
                atRisk: {type: boolean, description: The cloud has advised moving off it.}
                cause: {type: string, description: Why it is being drained.}
                deadline: {type: string, format: date-time, description: "When it goes, drained or not."}
                evicting:
                  {type: boolean, description: Its node is out of load balancers and its pods are being evicted.}
                outOfSight:
                  {type: boolean, description: The cloud did not show the machine while its node stayed ready.}
                conditions:
                  type: array
                  description: "Launched, Registered, Ready, Drifted, Draining, and Kept, which says why the node stays."
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                failure:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['workloads', 'workloadFailures', 'poolFailures', 'nextTry',
                        'settings', 'message'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Why launches are held back. The claim outlasts its machine for as long as they are.
                  properties:
                    workloads: {type: array, description: Those that are held back., items: {type: string}}
                    workloadFailures: {type: integer, minimum: 0}
                    poolFailures: {type: integer, minimum: 0}
                    nextTry: {type: string, format: date-time}
                    settings: {type: string, description: A digest of the pool and its class. An edit lifts the hold.}
                    message: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeoverlays.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: NodeOverlay, plural: nodeoverlays, singular: nodeoverlay, categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata',
                'spec'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description: Changes the price or resources of matching nodes.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['requirements', 'weight', 'price', 'priceAdjustment',
                    'capacity'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              properties:
                requirements:
                  type: array
                  maxItems: 1000
                  description: "The nodes that it changes. All, by default."
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['key', 'operator',
                          'values'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [key, operator]
                    properties:
                      key: {type: string}
                      operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte]}
                      values:
                        type: array
                        items: &text {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                weight:
                  <<: &count
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                  description: "Where overlays disagree, the heaviest wins."
                price:
                  x-kubernetes-preserve-unknown-fields: true
                  minimum: 0
                  pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                  description: Dollars an hour.
                priceAdjustment:
                  x-kubernetes-preserve-unknown-fields: true
                  pattern: '^([-+][0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?%|[-+]?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?)$'
                  description: "Or a signed change, such as -20% or +0.01."
                capacity:
                  type: object
                  description: Resources to add.
                  additionalProperties: &quantity
                    x-kubernetes-preserve-unknown-fields: true
                    minimum: 0
                    pattern: '^\s*\+?[0-9.]+([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?\s*$'
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quotas.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: Quota, plural: quotas, singular: quota, shortNames: [stowquota, stowquotas], categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata',
                'spec'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description: An allowance or a commitment that a set of nodes draws on.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['requirements', 'total', 'remaining', 'resource', 'perNode', 'perPod',
                    'price', 'priceAdjustment'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              properties:
                requirements:
                  type: array
                  maxItems: 1000
                  description: "The nodes that draw on it. All, by default."
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['key', 'operator',
                          'values'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [key, operator]
                    properties:
                      key: {type: string}
                      operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte]}
                      values:
                        type: array
                        items: &text {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                total:
                  <<: &quantity
                    x-kubernetes-preserve-unknown-fields: true
                    minimum: 0
                    pattern: '^\s*\+?[0-9.]+([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?\s*$'
                  description: "The whole allowance, on which running nodes draw too."
                remaining: {<<: *quantity, description: "Or what is left of it, for new nodes."}
                resource: {type: string, description: A node draws its capacity of this.}
                perNode: {<<: *quantity, description: A node draws this much more.}
                perPod: {<<: *quantity, description: And this much for each of its pods.}
                price:
                  x-kubernetes-preserve-unknown-fields: true
                  minimum: 0
                  pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                  description: "Makes it a commitment, under which a node costs this many dollars an hour."
                priceAdjustment:
                  x-kubernetes-preserve-unknown-fields: true
                  pattern: '^([-+][0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?%|[-+]?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?)$'
                  description: "Or a signed change, such as -20% or +0.01."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: settings.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: Settings, plural: settings, singular: setting, categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata',
                'spec'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
            - {rule: self.metadata.name == 'default', message: "a cluster has one Settings object, named default"}
          description: Choices that hold for the whole cluster.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['homeRegion', 'pauseDisruption', 'maxTerminationsPerHour',
                    'ignorePreferences', 'priorityCutoff', 'impairedZones', 'spreadsCountImpairedZones',
                    'spreadsCountSoldOutDomains', 'defaultTopologySpreadConstraints',
                    'policy'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              properties:
                homeRegion: {x-kubernetes-preserve-unknown-fields: true, description: By default the first Node's.}
                pauseDisruption:
                  <<: &flag
                    x-kubernetes-preserve-unknown-fields: true
                    enum:
                      [true, false, "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES", "no", "No",
                      "NO", "on", "On", "ON", "off", "Off", "OFF", "y", "Y", "n", "N"]
                  description: "No node is drained or removed, unless the cloud takes it back."
                maxTerminationsPerHour:
                  <<: &count
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                  description: Caps the nodes that Stowage ends by its own choice.
                ignorePreferences: {<<: *flag, description: Honours only the hard rules.}
                priorityCutoff:
                  x-kubernetes-int-or-string: true
                  pattern: '^\s*[-+]?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                  description: Pods below this priority buy no nodes.
                impairedZones:
                  type: array
                  description: These get no new nodes.
                  items: {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                spreadsCountImpairedZones: *flag
                spreadsCountSoldOutDomains: *flag
                defaultTopologySpreadConstraints:
                  type: array
                  maxItems: 1000
                  description: For pods with no spread of their own.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['topologyKey', 'maxSkew', 'whenUnsatisfiable', 'minDomains',
                          'nodeAffinityPolicy', 'nodeTaintsPolicy'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    required: [topologyKey]
                    properties:
                      topologyKey: {type: string}
                      maxSkew: &positive
                        x-kubernetes-int-or-string: true
                        minimum: 1
                        pattern: '^\s*\+?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?\s*$'
                      whenUnsatisfiable: {type: string, enum: [DoNotSchedule, ScheduleAnyway]}
                      minDomains: *positive
                      nodeAffinityPolicy: {type: string, enum: [Honor, Ignore]}
                      nodeTaintsPolicy: {type: string, enum: [Ignore, Honor]}
                policy:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['maxPodsPerNode', 'spotFallbackTypes',
                        'spotFallbackPremiumPercent', 'maxSpotTypePercent', 'largeSpotPurchase',
                        'partReplicas', 'maxReplicaPercent', 'keepZones', 'avoidSpecialtyTypes', 'nodeSpreadLoadPoints',
                        'stockOutPriceFactor', 'softSpreadsStayHome', 'softSpreadHosts'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Guards against a plan that is cheap but brittle. Zero lifts a setting.
                  properties:
                    maxPodsPerNode: {<<: *count, maximum: 100000}
                    spotFallbackTypes: {<<: *count, maximum: 100}
                    spotFallbackPremiumPercent: {<<: *count, maximum: 10000}
                    maxSpotTypePercent: {<<: *count, maximum: 100}
                    largeSpotPurchase: {<<: *count, maximum: 100000}
                    partReplicas: *flag
                    maxReplicaPercent: {<<: *count, maximum: 100}
                    keepZones: *flag
                    avoidSpecialtyTypes: *flag
                    nodeSpreadLoadPoints: {<<: *count, maximum: 100}
                    stockOutPriceFactor: {<<: *count, maximum: 1000}
                    softSpreadsStayHome: *flag
                    softSpreadHosts: {<<: *count, maximum: 100000}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsnodeclasses.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: AWSNodeClass, plural: awsnodeclasses, singular: awsnodeclass, categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata', 'spec',
                'status'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description: How a pool's machines are built on AWS. It takes the spec of Karpenter's EC2NodeClass.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['amiFamily', 'amiSelectorTerms', 'subnetSelectorTerms',
                    'securityGroupSelectorTerms', 'capacityReservationSelectorTerms', 'role', 'instanceProfile',
                    'userData', 'tags', 'kubelet', 'blockDeviceMappings', 'instanceStorePolicy', 'metadataOptions',
                    'detailedMonitoring', 'cpuCredits', 'associatePublicIPAddress', 'ipPrefixCount',
                    'connectionTracking', 'context', 'cpuOptions', 'placementGroupSelector',
                    'networkInterfaces'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              description: How its machines are built. It takes the spec of an EC2NodeClass.
              properties:
                amiFamily:
                  type: string
                  description: "The kind of image: AL2023, AL2, Bottlerocket, Windows2019, Windows2022, Windows2025 or Custom."
                amiSelectorTerms:
                  type: array
                  maxItems: 100
                  description: Its images. The newest that suits a type wins.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['alias', 'id', 'name', 'owner', 'ssmParameter',
                          'tags'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      alias: {type: string, description: "A family and version, such as al2023@latest."}
                      id: {type: string}
                      name: &word
                        x-kubernetes-preserve-unknown-fields: true
                      owner: *word
                      ssmParameter: {type: string}
                      tags: &words
                        type: object
                        additionalProperties: {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                subnetSelectorTerms:
                  type: array
                  maxItems: 100
                  description: "Its subnets, which limit the zones. Needed to launch."
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['id', 'tags'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      id: {type: string}
                      tags: *words
                securityGroupSelectorTerms:
                  type: array
                  maxItems: 100
                  description: Its security groups.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['id', 'name', 'tags'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      id: {type: string}
                      name: *word
                      tags: *words
                capacityReservationSelectorTerms:
                  type: array
                  maxItems: 100
                  description: The reservations that it may use.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['id', 'instanceMatchCriteria', 'ownerID',
                          'tags'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      id: {type: string}
                      instanceMatchCriteria: {type: string, enum: [open, targeted]}
                      ownerID: *word
                      tags: *words
                role: {type: string, description: The IAM role of its machines.}
                instanceProfile: {type: string, description: Or their instance profile.}
                userData: {type: string, description: Runs before a machine joins.}
                tags: {<<: *words, description: For its machines and their volumes.}
                kubelet:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: Fields of the kubelet's configuration.
                blockDeviceMappings:
                  type: array
                  maxItems: 100
                  description: Its disks.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['deviceName', 'rootVolume',
                          'ebs'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      deviceName: {type: string}
                      rootVolume:
                        <<: &switch
                          x-kubernetes-preserve-unknown-fields: true
                          enum:
                            [true, false, "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES",
                            "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF", "y", "Y", "n", "N"]
                        description: Whether it holds the pods' ephemeral storage.
                      ebs:
                        <<: *strict
                        x-kubernetes-validations:
                          - rule: "size(dyn(self)) == size(['volumeSize', 'volumeType', 'iops', 'throughput',
                              'volumeInitializationRate', 'encrypted', 'kmsKeyID', 'snapshotID',
                              'deleteOnTermination'].filter(k, dyn(self)[?k].hasValue()))"
                            message: *unknown
                        properties:
                          volumeSize: &size
                            x-kubernetes-preserve-unknown-fields: true
                            minimum: 0
                            pattern: '^\s*\+?[0-9.]+([eE][-+]?[0-9]+|[KMGTPE]i|[numkMGTPE])?\s*$'
                          volumeType: {type: string}
                          iops: {x-kubernetes-int-or-string: true}
                          throughput: {x-kubernetes-int-or-string: true}
                          volumeInitializationRate: &whole
                            x-kubernetes-int-or-string: true
                            minimum: 0
                            pattern: '^[0-9]+$'
                          encrypted: *switch
                          kmsKeyID: {type: string}
                          snapshotID: {type: string}
                          deleteOnTermination: *switch
                instanceStorePolicy:
                  {type: string, enum: [RAID0, None], description: RAID0 makes the local disks the ephemeral storage.}
                metadataOptions:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['httpEndpoint', 'httpProtocolIPv6', 'httpPutResponseHopLimit',
                        'httpTokens'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: The metadata service. By default it needs tokens and allows one hop.
                  properties:
                    httpEndpoint: {type: string, enum: [enabled, disabled]}
                    httpProtocolIPv6: {type: string, enum: [enabled, disabled]}
                    httpPutResponseHopLimit: {<<: *whole, minimum: 1, maximum: 64}
                    httpTokens: {type: string, enum: [required, optional]}
                detailedMonitoring: {<<: *switch, description: Whether CloudWatch samples every minute.}
                cpuCredits:
                  type: string
                  enum: [unlimited, standard]
                  description: How burstable types pay for bursts. By default unlimited.
                associatePublicIPAddress: {<<: *switch, description: By default as the subnet says.}
                ipPrefixCount:
                  {<<: *whole, description: Address prefixes on the first interface. It turns on prefix delegation.}
                connectionTracking:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['tcpEstablishedTimeout', 'udpStreamTimeout',
                        'udpTimeout'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: "Timeouts of idle connections, in seconds."
                  properties:
                    tcpEstablishedTimeout: *whole
                    udpStreamTimeout: *whole
                    udpTimeout: *whole
                context: {type: string, description: Passed to CreateFleet.}
                cpuOptions:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['nestedVirtualization'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Not supported. A class with it is not Ready.
                  properties:
                    nestedVirtualization: {type: string, enum: [enabled, disabled]}
                placementGroupSelector:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['id', 'name'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Not supported. A class with it is not Ready.
                  properties:
                    id: {type: string}
                    name: *word
                networkInterfaces:
                  type: array
                  maxItems: 150
                  description: Not supported. A class with it is not Ready.
                  items:
                    <<: *strict
                    x-kubernetes-validations:
                      - rule: "size(dyn(self)) == size(['deviceIndex', 'interfaceType',
                          'networkCardIndex'].filter(k, dyn(self)[?k].hasValue()))"
                        message: *unknown
                    properties:
                      deviceIndex: *whole
                      interfaceType: {type: string}
                      networkCardIndex: *whole
            status:
              type: object
              description: What the class resolves to in each region, as of the last inspection.
              properties:
                images: &selections
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      region: {type: string}
                      details: {type: object, additionalProperties: {type: string}}
                subnets: *selections
                securityGroups: *selections
                capacityReservations: *selections
                instanceProfiles: *selections
                conditions:
                  type: array
                  description: Ready is False while something would stop a launch in some region.
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azurenodeclasses.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: AzureNodeClass, plural: azurenodeclasses, singular: azurenodeclass, categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          <<: &strict {type: object, x-kubernetes-preserve-unknown-fields: true}
          x-kubernetes-validations:
            - rule: "size(dyn(self)) == size(['apiVersion', 'kind', 'metadata', 'spec',
                'status'].filter(k, dyn(self)[?k].hasValue()))"
              message: &unknown has an unknown field; kubectl explain lists the known ones
          description: How a pool's machines are built on Azure. It takes the spec of Karpenter's AKSNodeClass.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              <<: *strict
              x-kubernetes-validations:
                - rule: "size(dyn(self)) == size(['imageFamily', 'imageID', 'imageIDs', 'userData', 'vnetSubnetID',
                    'osDiskSizeGB', 'maxPods', 'tags', 'security', 'fipsMode', 'gpu', 'artifactStreaming', 'kubelet',
                    'linuxOSConfig', 'localDNS'].filter(k, dyn(self)[?k].hasValue()))"
                  message: *unknown
              description: How its machines are built. It takes the spec of an AKSNodeClass.
              properties:
                imageFamily:
                  type: string
                  enum: [Ubuntu, Ubuntu2204, Ubuntu2404, AzureLinux, Windows2019, Windows2022, Windows2025]
                  description: By default Ubuntu.
                imageID: {type: string, description: An image of your own. Not on AKS.}
                imageIDs:
                  type: array
                  items: {type: string}
                  description: Or several. Each size takes the first that it can boot.
                userData: {type: string, description: Runs before a machine joins. Not on AKS.}
                vnetSubnetID: {type: string, description: By default the region's subnet.}
                osDiskSizeGB:
                  <<: &whole
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    pattern: '^[0-9]+$'
                  minimum: 30
                  maximum: 4095
                  description: By default 128.
                maxPods: {<<: *whole, minimum: 10, maximum: 250, description: The most pods on a node.}
                tags:
                  <<: &words
                    type: object
                    additionalProperties: {x-kubernetes-preserve-unknown-fields: true, nullable: true}
                  description: For its machines.
                security:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['encryptionAtHost',
                        'trustedLaunch'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Sizes that lack what is asked for here are left out.
                  properties:
                    encryptionAtHost: &switch
                      x-kubernetes-preserve-unknown-fields: true
                      enum:
                        [true, false, "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES",
                        "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF", "y", "Y", "n", "N"]
                    trustedLaunch:
                      <<: *strict
                      x-kubernetes-validations:
                        - rule: "size(dyn(self)) == size(['secureBoot', 'vtpm'].filter(k, dyn(self)[?k].hasValue()))"
                          message: *unknown
                      properties:
                        secureBoot: *switch
                        vtpm: *switch
                fipsMode: {type: string, enum: [FIPS, Disabled], description: FIPS only on AKS.}
                gpu:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['mode'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  properties:
                    mode: {type: string, enum: [Driver, None], description: Whether AKS installs the driver.}
                artifactStreaming:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['enabled'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: Only on AKS.
                  properties:
                    enabled: *switch
                kubelet:
                  <<: *strict
                  x-kubernetes-validations:
                    - rule: "size(dyn(self)) == size(['maxPods', 'podsPerCore', 'kubeReserved', 'systemReserved',
                        'evictionHard', 'cpuManagerPolicy', 'cpuCFSQuota', 'cpuCFSQuotaPeriod', 'topologyManagerPolicy',
                        'imageGCHighThresholdPercent', 'imageGCLowThresholdPercent', 'allowedUnsafeSysctls',
                        'containerLogMaxSize', 'containerLogMaxFiles', 'podPidsLimit',
                        'failSwapOn'].filter(k, dyn(self)[?k].hasValue()))"
                      message: *unknown
                  description: "Reservations only on plain VMs, and the fields from cpuManagerPolicy on only on AKS."
                  properties:
                    maxPods: *whole
                    podsPerCore: *whole
                    kubeReserved: *words
                    systemReserved: *words
                    evictionHard: *words
                    cpuManagerPolicy: {type: string, enum: [none, static]}
                    cpuCFSQuota: {type: boolean}
                    cpuCFSQuotaPeriod: {type: string}
                    topologyManagerPolicy: {type: string, enum: [none, best-effort, restricted, single-numa-node]}
                    imageGCHighThresholdPercent: {type: integer, minimum: 0, maximum: 100}
                    imageGCLowThresholdPercent: {type: integer, minimum: 0, maximum: 100}
                    allowedUnsafeSysctls: {type: array, items: {type: string}}
                    containerLogMaxSize: &word
                      x-kubernetes-preserve-unknown-fields: true
                    containerLogMaxFiles: {type: integer, minimum: 2}
                    podPidsLimit: {type: integer}
                    failSwapOn: {type: boolean}
                linuxOSConfig:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: Not supported. A class with it launches nothing.
                localDNS:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: Not supported. A class with the mode Required launches nothing.
            status:
              type: object
              description: What the class resolves to in each region, as of the last inspection.
              properties:
                images: &selections
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      region: {type: string}
                      details: {type: object, additionalProperties: {type: string}}
                subnets: *selections
                securityGroups: *selections
                capacityReservations: *selections
                instanceProfiles: *selections
                conditions:
                  type: array
                  description: Ready is False while something would stop a launch in some region.
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
