apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ndbclusters.mysql.oracle.com
spec:
  group: mysql.oracle.com
  names:
    categories:
    - all
    kind: NdbCluster
    plural: ndbclusters
    shortNames:
    - ndb
    - ndbc
    singular: ndbcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.redundancyLevel
      name: Replica
      type: string
    - jsonPath: .status.readyManagementNodes
      name: Management Nodes
      type: string
    - jsonPath: .status.readyDataNodes
      name: Data Nodes
      type: string
    - jsonPath: .status.readyMySQLServers
      name: MySQL Servers
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='UpToDate')].status
      name: Up-To-Date
      type: string
    - jsonPath: .status.serving
      name: Serving
      type: string
    - jsonPath: .status.arbitrator
      name: Arbitrator
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: "A MySQL NDB Cluster: management nodes, data nodes and SQL servers."
        properties:
          spec:
            description: The desired state of a cluster.
            properties:
              dataNode:
                description: The data nodes.
                properties:
                  config:
                    additionalProperties:
                      maxLength: 950
                      maximum: 2147483647.0
                      minimum: -2147483648.0
                      pattern: "^(?:a value cannot hold a line break, a NUL or a #; remove it){0}[^\\n\\r\\x00#]*$"
                      x-kubernetes-int-or-string: true
                    description: >-
                      Parameters of the section `[ndbd default]`. A number of 2^31 or more needs
                      quotes.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: a parameter's name is 1 to 64 letters, digits or underscores
                      rule: self.all(key, key.matches('^[A-Za-z0-9_]{1,64}$'))
                    - message: >-
                        the operator sets NoOfReplicas, NodeId, HostName, ServerPort,
                        ExecuteOnComputer, NodeGroup, PortNumber, DataDir and EncryptedFileSystem; remove them from config
                      rule: "!self.exists(key, key.matches('(?i)^(NoOfReplicas|NodeId|HostName|ServerPort|ExecuteOnComputer|NodeGroup|PortNumber|DataDir|EncryptedFileSystem)$'))"
                    - message: NDB ignores letter case, so a parameter is given twice; remove one
                      rule: self.all(key, self.exists_one(other, other.lowerAscii() == key.lowerAscii()))
                  ndbPodSpec:
                    description: Resources and placement of the pods.
                    nullable: true
                    properties:
                      affinity:
                        description: Each of its three parts replaces that part of the default.
                        properties:
                          nodeAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    preference:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                properties:
                                  nodeSelectorTerms:
                                    items:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    type: array
                                required:
                                - nodeSelectorTerms
                                type: object
                            type: object
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      resources:
                        description: Requests and limits of each container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      schedulerName:
                        description: The scheduler that places the pods.
                        nullable: true
                        type: string
                      tolerations:
                        description: The taints that the pods tolerate.
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                        type: array
                      topologySpreadConstraints:
                        description: >-
                          How the pods are spread over machines or zones. A constraint with no
                          `labelSelector` counts the pods of this type.
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            maxSkew:
                              format: int32
                              type: integer
                            minDomains:
                              format: int32
                              type: integer
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        type: array
                    type: object
                  nodeCount:
                    description: "How many there are: a multiple of `redundancyLevel`. It can only rise."
                    format: int32
                    maximum: 144.0
                    minimum: 1.0
                    type: integer
                  pvcSpec:
                    description: |-
                      The claim of each node. Without it the claim is of the default StorageClass, and is sized from the redo log and
                      `DataMemory`. It cannot be changed.
                    properties:
                      accessModes:
                        items:
                          type: string
                        type: array
                      dataSource:
                        properties:
                          apiGroup:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      dataSourceRef:
                        properties:
                          apiGroup:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      resources:
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      selector:
                        properties:
                          matchExpressions:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                      storageClassName:
                        type: string
                      volumeAttributesClassName:
                        type: string
                      volumeMode:
                        type: string
                      volumeName:
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: give the claim a size in resources.requests.storage
                      rule: >-
                        has(self.resources) && has(self.resources.requests) && 'storage' in
                        self.resources.requests
                required:
                - nodeCount
                type: object
              freeAPISlots:
                default: 2
                description: How many node ids are left for NDB API programs other than the servers.
                format: int32
                minimum: 0.0
                type: integer
              image:
                default: container-registry.oracle.com/mysql/community-cluster:9.7.0
                description: The image with NDB's programs and the server.
                maxLength: 512
                type: string
                x-kubernetes-validations:
                - message: >-
                    give an image's name, of up to 512 characters and with no spaces, or leave it
                    out
                  rule: self.matches('^[^[:space:]]+$')
              imagePullPolicy:
                default: IfNotPresent
                description: When that image is pulled.
                enum:
                - Always
                - Never
                - IfNotPresent
                type: string
              imagePullSecretName:
                description: The Secret with which it is pulled.
                maxLength: 253
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: give a name of up to 253 lower-case letters, digits and inner dashes or dots
                  rule: >-
                    self == '' ||
                    self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              managementNode:
                description: The management nodes. There are two, or one if `redundancyLevel` is 1.
                nullable: true
                properties:
                  config:
                    additionalProperties:
                      maxLength: 950
                      maximum: 2147483647.0
                      minimum: -2147483648.0
                      pattern: "^(?:a value cannot hold a line break, a NUL or a #; remove it){0}[^\\n\\r\\x00#]*$"
                      x-kubernetes-int-or-string: true
                    description: >-
                      Parameters of the section `[ndb_mgmd default]`. A number of 2^31 or more needs
                      quotes.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: a parameter's name is 1 to 64 letters, digits or underscores
                      rule: self.all(key, key.matches('^[A-Za-z0-9_]{1,64}$'))
                    - message: >-
                        the operator sets NoOfReplicas, NodeId, HostName, ServerPort,
                        ExecuteOnComputer, NodeGroup, PortNumber, DataDir and EncryptedFileSystem; remove them from config
                      rule: "!self.exists(key, key.matches('(?i)^(NoOfReplicas|NodeId|HostName|ServerPort|ExecuteOnComputer|NodeGroup|PortNumber|DataDir|EncryptedFileSystem)$'))"
                    - message: NDB ignores letter case, so a parameter is given twice; remove one
                      rule: self.all(key, self.exists_one(other, other.lowerAscii() == key.lowerAscii()))
                  enableLoadBalancer:
                    default: false
                    description: >-
                      Makes the Service a LoadBalancer, and opens the NetworkPolicy to all. Anyone
                      who reaches it can stop the cluster.
                    type: boolean
                  ndbPodSpec:
                    description: Resources and placement of the pods.
                    nullable: true
                    properties:
                      affinity:
                        description: Each of its three parts replaces that part of the default.
                        properties:
                          nodeAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    preference:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                properties:
                                  nodeSelectorTerms:
                                    items:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    type: array
                                required:
                                - nodeSelectorTerms
                                type: object
                            type: object
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      resources:
                        description: Requests and limits of each container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      schedulerName:
                        description: The scheduler that places the pods.
                        nullable: true
                        type: string
                      tolerations:
                        description: The taints that the pods tolerate.
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                        type: array
                      topologySpreadConstraints:
                        description: >-
                          How the pods are spread over machines or zones. A constraint with no
                          `labelSelector` counts the pods of this type.
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            maxSkew:
                              format: int32
                              type: integer
                            minDomains:
                              format: int32
                              type: integer
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        type: array
                    type: object
                type: object
              mysqlNode:
                description: The SQL servers. Without this there is one.
                nullable: true
                properties:
                  connectionPoolSize:
                    default: 1
                    description: How many connections to the data nodes each server has. It can only rise.
                    format: int32
                    maximum: 63.0
                    minimum: 1.0
                    type: integer
                  enableLoadBalancer:
                    default: false
                    description: Makes the Service a LoadBalancer.
                    type: boolean
                  initScripts:
                    additionalProperties:
                      default: []
                      items:
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      maxItems: 256
                      type: array
                    description: "SQL that is run on each new data directory: the keys to take from each ConfigMap, or an empty list for all."
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: give a name of up to 253 lower-case letters, digits and inner dashes or dots
                      rule: >-
                        self.all(name,
                        name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'))
                  maxNodeCount:
                    description: >-
                      How many there can be without a restart of every node. Unset or 0, it starts at
                      `nodeCount` + 2.
                    format: int32
                    nullable: true
                    type: integer
                  myCnf:
                    description: Options of the section `[mysqld]`, whose header may be left out.
                    maxLength: 65536
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        myCnf takes one section, [mysqld], whose header comes first and on a line of
                        its own (use `|` and not `>` in YAML) or is left out; remove any other header
                      rule: "!self.matches('(?m)^[[:space:]\\\\x{FEFF}\\\\x{A0}]*\\\\[') || (self.matches('(?m)^[[:space:]\\\\x{FEFF}\\\\x{A0}]*\\\\[ *[Mm][Yy][Ss][Qq][Ll][Dd] *\\\\][[:space:]\\\\x{FEFF}\\\\x{A0}]*([#;].*)?$') && !self.matches('(?m)^[[:space:]\\\\x{FEFF}\\\\x{A0}]*[^[:space:]\\\\x{FEFF}\\\\x{A0}#;](?s:.*)^[[:space:]\\\\x{FEFF}\\\\x{A0}]*\\\\['))"
                    - message: myCnf cannot use !include or !includedir; give the options themselves
                      rule: "!self.matches('(?m)^[[:space:]\\\\x{FEFF}\\\\x{A0}]*!')"
                  ndbPodSpec:
                    description: Resources and placement of the pods.
                    nullable: true
                    properties:
                      affinity:
                        description: Each of its three parts replaces that part of the default.
                        properties:
                          nodeAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    preference:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                properties:
                                  nodeSelectorTerms:
                                    items:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchFields:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    type: array
                                required:
                                - nodeSelectorTerms
                                type: object
                            type: object
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    podAffinityTerm:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        matchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        mismatchLabelKeys:
                                          items:
                                            type: string
                                          type: array
                                        namespaceSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                        namespaces:
                                          items:
                                            type: string
                                          type: array
                                        topologyKey:
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                              requiredDuringSchedulingIgnoredDuringExecution:
                                items:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                            type: object
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      resources:
                        description: Requests and limits of each container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      schedulerName:
                        description: The scheduler that places the pods.
                        nullable: true
                        type: string
                      tolerations:
                        description: The taints that the pods tolerate.
                        items:
                          properties:
                            effect:
                              type: string
                            key:
                              type: string
                            operator:
                              type: string
                            tolerationSeconds:
                              format: int64
                              type: integer
                            value:
                              type: string
                          type: object
                        type: array
                      topologySpreadConstraints:
                        description: >-
                          How the pods are spread over machines or zones. A constraint with no
                          `labelSelector` counts the pods of this type.
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            maxSkew:
                              format: int32
                              type: integer
                            minDomains:
                              format: int32
                              type: integer
                            nodeAffinityPolicy:
                              type: string
                            nodeTaintsPolicy:
                              type: string
                            topologyKey:
                              type: string
                            whenUnsatisfiable:
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        type: array
                    type: object
                  nodeCount:
                    default: 1
                    description: How many there are.
                    format: int32
                    minimum: 1.0
                    type: integer
                  pvcSpec:
                    description: >-
                      The claim of each server. Without it the claim is of the default StorageClass.
                      It cannot be changed.
                    properties:
                      accessModes:
                        items:
                          type: string
                        type: array
                      dataSource:
                        properties:
                          apiGroup:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      dataSourceRef:
                        properties:
                          apiGroup:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      resources:
                        properties:
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      selector:
                        properties:
                          matchExpressions:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                      storageClassName:
                        type: string
                      volumeAttributesClassName:
                        type: string
                      volumeMode:
                        type: string
                      volumeName:
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: give the claim a size in resources.requests.storage
                      rule: >-
                        has(self.resources) && has(self.resources.requests) && 'storage' in
                        self.resources.requests
                  rootHost:
                    default: "%"
                    description: Where root may log in from.
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: "give a host name, an address or a pattern such as 10.%, of up to 255 letters, digits and any of . _ % : / -"
                      rule: self.matches('^[A-Za-z0-9._%:/-]*$')
                  rootPasswordSecretName:
                    description: A Secret whose `password` is root's. Without it one is generated.
                    maxLength: 253
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: give a name of up to 253 lower-case letters, digits and inner dashes or dots
                      rule: >-
                        self == '' ||
                        self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                type: object
                x-kubernetes-validations:
                - message: maxNodeCount must be at least nodeCount; raise it, or leave it out
                  rule: "!has(self.maxNodeCount) || self.maxNodeCount == 0 || self.maxNodeCount >= self.nodeCount"
              redundancyLevel:
                default: 2
                description: How many data nodes hold each row. It cannot be changed.
                format: int32
                maximum: 4.0
                minimum: 1.0
                type: integer
              tdeSecretName:
                description: A Secret whose `password` encrypts the data nodes' files.
                maxLength: 253
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: give a name of up to 253 lower-case letters, digits and inner dashes or dots
                  rule: >-
                    self == '' ||
                    self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
            required:
            - dataNode
            type: object
            x-kubernetes-validations:
            - message: >-
                dataNode.nodeCount must be a multiple of redundancyLevel, because each node
                group has that many nodes
              rule: self.redundancyLevel < 1 || self.dataNode.nodeCount % self.redundancyLevel == 0
            - message: >-
                NDB has 144 node ids for management and data nodes together; lower
                dataNode.nodeCount
              rule: "self.dataNode.nodeCount + (self.redundancyLevel == 1 ? 1 : 2) <= 144"
            - message: >-
                maxNodeCount * connectionPoolSize + freeAPISlots must be at most 108, the node
                ids that NDB has left; lower one of them (an unset maxNodeCount counts as
                nodeCount + 2)
              rule: "(has(self.mysqlNode) ? (has(self.mysqlNode.maxNodeCount) && self.mysqlNode.maxNodeCount != 0 ? self.mysqlNode.maxNodeCount : self.mysqlNode.nodeCount + 2) * self.mysqlNode.connectionPoolSize : 1) + self.freeAPISlots <= 108"
            - message: >-
                redundancyLevel cannot be changed; put it back, or move the data to a new
                cluster
              rule: self.redundancyLevel == oldSelf.redundancyLevel
            - message: >-
                dataNode.nodeCount cannot be lowered, because NDB cannot empty a node group;
                put it back
              rule: self.dataNode.nodeCount >= oldSelf.dataNode.nodeCount
            - message: >-
                connectionPoolSize cannot be lowered, and counts as 1 without mysqlNode; put it
                back
              rule: "(has(self.mysqlNode) ? self.mysqlNode.connectionPoolSize : 1) >= (has(oldSelf.mysqlNode) ? oldSelf.mysqlNode.connectionPoolSize : 1)"
            - message: >-
                the spec cannot be changed when redundancyLevel is 1, because a restart would
                stop the only copy of the data; make a new cluster
              rule: oldSelf.redundancyLevel != 1 || self == oldSelf
            - message: >-
                dataNode.pvcSpec cannot be added, changed or removed, because a StatefulSet's
                claim templates are fixed; put it back
              rule: "(has(self.dataNode) && has(self.dataNode.pvcSpec)) ? (has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && self.dataNode.pvcSpec == oldSelf.dataNode.pvcSpec : !(has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec))"
            - message: >-
                mysqlNode.pvcSpec cannot be added, changed or removed, because a StatefulSet's
                claim templates are fixed; put it back
              rule: "(has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) ? (has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && self.mysqlNode.pvcSpec == oldSelf.mysqlNode.pvcSpec : !(has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec))"
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen and done.
            nullable: true
            properties:
              arbitrator:
                description: The management pod that is the arbitrator.
                nullable: true
                type: string
              conditions:
                description: "`UpToDate`, `Available`, `Durable`, `Ready`, `Progressing`, `Degraded` and `Redundant`."
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      default: ""
                      description: The cause, and the remedy if one is needed.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      default: ""
                      description: The cause, in one CamelCase word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: The aspect, such as `Ready`.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              generatedRootPasswordSecretName:
                description: The Secret that holds root's password, if the operator made it.
                nullable: true
                type: string
              members:
                description: The pods, each with the role `management`, `arbitrator`, `data` or `sql`.
                items:
                  description: One pod of the database.
                  properties:
                    name:
                      description: The pod's name.
                      type: string
                    node:
                      description: The Kubernetes node that it runs on.
                      nullable: true
                      type: string
                    problem:
                      description: What is wrong with it.
                      nullable: true
                      properties:
                        message:
                          description: The cause, as it was first seen, and the remedy.
                          type: string
                        reason:
                          description: The kind of problem.
                          enum:
                          - NodeNotReady
                          - StuckTerminating
                          - PodNotCreated
                          - Unschedulable
                          - ImagePullFailed
                          - MountFailed
                          - ContainerNotStarted
                          - ContainerCrashing
                          - ProbeFailed
                          - UnknownRole
                          - NotAnswering
                          - WritesHang
                          - VolumeNearlyFull
                          - MemoryNearlyFull
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    role:
                      description: What it does in the database.
                      nullable: true
                      type: string
                    since:
                      description: When the state last changed.
                      format: date-time
                      type: string
                    state:
                      description: Whether it is serving.
                      enum:
                      - Serving
                      - NotServing
                      - Terminating
                      - Missing
                      type: string
                  required:
                  - name
                  - since
                  - state
                  type: object
                type: array
              notes:
                description: What the spec asks for and does not get, and what may surprise its author.
                items:
                  type: string
                type: array
              observedGeneration:
                description: >-
                  The generation of the spec that this status describes. It is -1 until the
                  operator has seen the resource.
                format: int64
                nullable: true
                type: integer
              processedGeneration:
                description: The last generation of the spec that was applied whole.
                format: int64
                nullable: true
                type: integer
              readyDataNodes:
                description: How many data nodes are ready, of those wanted.
                nullable: true
                type: string
              readyManagementNodes:
                description: How many management nodes are ready, of those wanted.
                nullable: true
                type: string
              readyMySQLServers:
                description: How many servers are ready, of those wanted.
                nullable: true
                type: string
              relocation:
                description: >-
                  The attempt to move a management pod away from the data nodes, which is not
                  repeated while this is set.
                nullable: true
                properties:
                  awayFrom:
                    description: The Kubernetes nodes that ran the data nodes at the time.
                    items:
                      type: string
                    type: array
                  podUid:
                    description: The pod's UID.
                    type: string
                required:
                - awayFrom
                - podUid
                type: object
              replacement:
                description: The current or last replacement of a data node or a server.
                nullable: true
                properties:
                  claims:
                    additionalProperties:
                      type: string
                    description: The UIDs of the PVCs to delete, by name.
                    type: object
                  lastTransitionTime:
                    description: When the phase began.
                    format: date-time
                    type: string
                  lostNode:
                    description: >-
                      The Kubernetes node that was lost with the member's volume. Absent if a person
                      asked for the rebuild.
                    nullable: true
                    type: string
                  message:
                    description: What is happening, or why it was refused.
                    type: string
                  phase:
                    description: How far it has come.
                    enum:
                    - Pending
                    - Leaving
                    - Deleting
                    - Joining
                    - Succeeded
                    - Refused
                    - Cancelled
                    type: string
                  pod:
                    description: The member's pod.
                    type: string
                required:
                - lastTransitionTime
                - message
                - phase
                - pod
                type: object
              serving:
                description: How many management nodes, data nodes and servers are serving, of how many.
                nullable: true
                type: string
              snapshot:
                description: >-
                  The spec that is being applied, as JSON. The ConfigMap has a copy, and each is
                  restored from the other.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: NdbCluster
        type: object
        x-kubernetes-validations:
        - message: >-
            metadata.name must be at most 45 lower-case letters, digits or inner dashes,
            and start with a letter, because Services and pods are named after it
          rule: >-
            size(self.metadata.name) <= 45 &&
            self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
