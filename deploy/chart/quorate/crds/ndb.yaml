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
              backup:
                description: Where backups go, and when they are taken. Editing it restarts no pod.
                nullable: true
                properties:
                  activeDeadlineSeconds:
                    description: How long a Backup may run, or a Restore before its commit. 86400 by default.
                    format: int64
                    minimum: 1.0
                    nullable: true
                    type: integer
                  backoffLimit:
                    description: How often a Job is repeated after a failure that may pass. 2 by default.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  imagePullSecrets:
                    description: Further Secrets with which the Jobs pull images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  schedule:
                    description: Regular backups.
                    items:
                      properties:
                        keep:
                          description: How many of its backups to keep. 0, the default, keeps all.
                          format: int32
                          minimum: 0.0
                          type: integer
                        name:
                          description: A name of its own, which labels its Backups.
                          maxLength: 63
                          type: string
                        schedule:
                          description: A cron line of five fields, or a name such as @daily. The times are in UTC.
                          type: string
                        storageName:
                          description: One of the storages.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-validations:
                    - message: give each schedule a name of its own
                      rule: self.all(a, !has(a.name) || self.exists_one(b, has(b.name) && b.name == a.name))
                  serviceAccountName:
                    description: >-
                      The service account of the Jobs, for its workload identity. They never get its
                      API token.
                    type: string
                  startingDeadlineSeconds:
                    description: How long a Backup or a Restore may wait to start. 3600 by default.
                    format: int64
                    minimum: 1.0
                    nullable: true
                    type: integer
                  storages:
                    additionalProperties:
                      description: How to reach a bucket or a container.
                      properties:
                        affinity:
                          description: As in a pod.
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
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Jobs' pods.
                          type: object
                        azure:
                          description: Azure Blob Storage.
                          nullable: true
                          properties:
                            container:
                              description: The container, which must exist. It may end in `/prefix`.
                              type: string
                            credentialsSecret:
                              description: |-
                                A Secret with AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY. Without one, the workload identity of
                                the Jobs' service account is used.
                              type: string
                            endpointUrl:
                              description: The account's URL, unless it is the usual one.
                              type: string
                            storageClass:
                              description: "The access tier of the chunks: Hot, Cool or Cold."
                              type: string
                          type: object
                        containerSecurityContext:
                          description: As in a container. By default the database's.
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                drop:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        encryptionSecret:
                          description: |-
                            A Secret whose entry `key` is an identity from age-keygen. Backups are encrypted with it, and every entry of the
                            Secret is tried when one is read.
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          description: Further labels of the Jobs' pods.
                          type: object
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: As in a pod. By default the database's.
                          type: object
                        podSecurityContext:
                          description: As in a pod. By default the database's.
                          properties:
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            fsGroup:
                              format: int64
                              type: integer
                            fsGroupChangePolicy:
                              type: string
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxChangePolicy:
                              type: string
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            supplementalGroups:
                              items:
                                format: int64
                                type: integer
                              type: array
                            supplementalGroupsPolicy:
                              type: string
                            sysctls:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        priorityClassName:
                          description: As in a pod.
                          type: string
                        resources:
                          description: The requests and limits of the Jobs that take and delete backups.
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
                        runtimeClassName:
                          description: As in a pod. By default the database's.
                          type: string
                        s3:
                          description: Amazon S3, or a server with its API.
                          nullable: true
                          properties:
                            bucket:
                              description: The bucket, which must exist. It may end in `/prefix`.
                              type: string
                            caBundle:
                              description: The certificate authority of the server, if it is not a public one.
                              nullable: true
                              properties:
                                key:
                                  description: Its entry that holds the certificates, in PEM format.
                                  type: string
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            credentialsSecret:
                              description: |-
                                A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and optionally AWS_SESSION_TOKEN. Without one, the
                                workload identity of the Jobs' service account is used.
                              type: string
                            endpointUrl:
                              description: >-
                                The server's URL, unless it is Amazon's. With http:// nothing is encrypted on
                                the way.
                              type: string
                            region:
                              description: The bucket's region, us-east-1 by default.
                              type: string
                          type: object
                        schedulerName:
                          description: As in a pod.
                          type: string
                        tolerations:
                          description: As in a pod. By default the database's.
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
                          description: As in a pod.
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
                        type:
                          description: s3, azure or filesystem.
                          enum:
                          - s3
                          - azure
                          - filesystem
                          type: string
                        verifyTLS:
                          description: Whether the server's certificate is checked. True by default.
                          nullable: true
                          type: boolean
                        volume:
                          description: For the type filesystem.
                          nullable: true
                          properties:
                            persistentVolumeClaim:
                              description: Each Backup gets such a claim, named `xb-<backup>`, which is deleted with it.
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
                                  x-kubernetes-preserve-unknown-fields: true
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
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: >-
                          give the type s3 with the section s3, azure with azure, or filesystem with
                          volume
                        rule: "has(self.type) && (self.type == 's3' ? has(self.s3) : self.type == 'azure' ? has(self.azure) : has(self.volume))"
                    description: Places for backups, by name.
                    maxProperties: 32
                    type: object
                  verify:
                    description: Regular test restores of the newest backup, beside the running cluster.
                    nullable: true
                    properties:
                      resources:
                        description: The requests and limits of the Job. By default the database's.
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
                      schedule:
                        description: A cron line of five fields, or a name such as @weekly. The times are in UTC.
                        type: string
                    type: object
                type: object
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
                      annotations:
                        additionalProperties:
                          type: string
                        description: Further annotations of the pods. The operator's own take precedence.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the pods. The operator's own take precedence.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      priorityClassName:
                        description: The pods' PriorityClass.
                        nullable: true
                        type: string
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
                      sidecars:
                        description: >-
                          Further containers. They may mount the pod's volumes, and a pod is Ready only
                          while they are.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 100
                        type: array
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
                      `DataMemory`. Only its size can be changed, and a larger one expands the claims.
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
                      annotations:
                        additionalProperties:
                          type: string
                        description: Further annotations of the pods. The operator's own take precedence.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the pods. The operator's own take precedence.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      priorityClassName:
                        description: The pods' PriorityClass.
                        nullable: true
                        type: string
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
                      sidecars:
                        description: >-
                          Further containers. They may mount the pod's volumes, and a pod is Ready only
                          while they are.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 100
                        type: array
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
              metrics:
                description: Prometheus metrics of the SQL servers.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Runs `mysqld_exporter` beside each server, on port 9104. Changing this restarts
                      the servers.
                    type: boolean
                  image:
                    description: >-
                      An image whose entrypoint is `mysqld_exporter` 0.15 or later. By default the
                      operator's setting decides.
                    nullable: true
                    type: string
                  resources:
                    description: >-
                      Its requests and limits. By default it requests 10m of CPU and 32 MiB, and is
                      limited to 1 CPU and 128 MiB.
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
                      annotations:
                        additionalProperties:
                          type: string
                        description: Further annotations of the pods. The operator's own take precedence.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels of the pods. The operator's own take precedence.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: Labels that a pod's machine must have.
                        type: object
                      priorityClassName:
                        description: The pods' PriorityClass.
                        nullable: true
                        type: string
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
                      sidecars:
                        description: >-
                          Further containers. They may mount the pod's volumes, and a pod is Ready only
                          while they are.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 100
                        type: array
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
                      Only its size can be changed.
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
              users:
                description: >-
                  The accounts and databases of applications. Each account gets a connection
                  Secret. Editing it restarts no pod.
                items:
                  description: An account for an application.
                  properties:
                    dbs:
                      description: |-
                        The databases on which it has its grants. They are created if they are missing, and never dropped. With none, the
                        grants hold for all databases.
                      items:
                        type: string
                      type: array
                    grants:
                      description: Its privileges, such as SELECT or ALL. One that leaves the list is revoked.
                      items:
                        type: string
                      type: array
                    hosts:
                      description: Where it may log in from. By default that is anywhere.
                      items:
                        type: string
                      type: array
                    name:
                      description: The user name.
                      maxLength: 32
                      minLength: 1
                      type: string
                    passwordSecretRef:
                      description: Where its password is. Without this, one is generated.
                      nullable: true
                      properties:
                        key:
                          description: The key, `password` by default.
                          type: string
                        name:
                          description: The Secret's name.
                          type: string
                      type: object
                    withGrantOption:
                      description: Whether it may pass its privileges on.
                      type: boolean
                  required:
                  - name
                  type: object
                nullable: true
                type: array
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
              rule: "oldSelf.redundancyLevel != 1 || (has(self.dataNode) ? has(oldSelf.dataNode) && self.dataNode == oldSelf.dataNode : !has(oldSelf.dataNode)) && (has(self.freeAPISlots) ? has(oldSelf.freeAPISlots) && self.freeAPISlots == oldSelf.freeAPISlots : !has(oldSelf.freeAPISlots)) && (has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)) && (has(self.imagePullPolicy) ? has(oldSelf.imagePullPolicy) && self.imagePullPolicy == oldSelf.imagePullPolicy : !has(oldSelf.imagePullPolicy)) && (has(self.imagePullSecretName) ? has(oldSelf.imagePullSecretName) && self.imagePullSecretName == oldSelf.imagePullSecretName : !has(oldSelf.imagePullSecretName)) && (has(self.managementNode) ? has(oldSelf.managementNode) && self.managementNode == oldSelf.managementNode : !has(oldSelf.managementNode)) && (has(self.metrics) ? has(oldSelf.metrics) && self.metrics == oldSelf.metrics : !has(oldSelf.metrics)) && (has(self.mysqlNode) ? has(oldSelf.mysqlNode) && self.mysqlNode == oldSelf.mysqlNode : !has(oldSelf.mysqlNode)) && (has(self.redundancyLevel) ? has(oldSelf.redundancyLevel) && self.redundancyLevel == oldSelf.redundancyLevel : !has(oldSelf.redundancyLevel)) && (has(self.tdeSecretName) ? has(oldSelf.tdeSecretName) && self.tdeSecretName == oldSelf.tdeSecretName : !has(oldSelf.tdeSecretName))"
            - message: >-
                dataNode.pvcSpec cannot be removed, or changed in more than its size, because a
                StatefulSet's claim templates are fixed; put it back
              rule: "((has(self.dataNode) && has(self.dataNode.pvcSpec)) || !(has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.accessModes)) ? self.dataNode.pvcSpec.accessModes : ['ReadWriteOnce']) == (((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.accessModes)) ? oldSelf.dataNode.pvcSpec.accessModes : ['ReadWriteOnce']) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.dataSource)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.dataSource)) && self.dataNode.pvcSpec.dataSource == oldSelf.dataNode.pvcSpec.dataSource : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.dataSource))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.dataSourceRef)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.dataSourceRef)) && self.dataNode.pvcSpec.dataSourceRef == oldSelf.dataNode.pvcSpec.dataSourceRef : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.dataSourceRef))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.selector)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.selector)) && self.dataNode.pvcSpec.selector == oldSelf.dataNode.pvcSpec.selector : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.selector))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.storageClassName)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.storageClassName)) && self.dataNode.pvcSpec.storageClassName == oldSelf.dataNode.pvcSpec.storageClassName : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.storageClassName))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.volumeAttributesClassName)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeAttributesClassName)) && self.dataNode.pvcSpec.volumeAttributesClassName == oldSelf.dataNode.pvcSpec.volumeAttributesClassName : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeAttributesClassName))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.volumeMode)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeMode)) && self.dataNode.pvcSpec.volumeMode == oldSelf.dataNode.pvcSpec.volumeMode : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeMode))) && (((has(self.dataNode) && has(self.dataNode.pvcSpec)) && has(self.dataNode.pvcSpec.volumeName)) ? ((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeName)) && self.dataNode.pvcSpec.volumeName == oldSelf.dataNode.pvcSpec.volumeName : !((has(oldSelf.dataNode) && has(oldSelf.dataNode.pvcSpec)) && has(oldSelf.dataNode.pvcSpec.volumeName)))"
            - message: >-
                mysqlNode.pvcSpec cannot be removed, or changed in more than its size, because
                a StatefulSet's claim templates are fixed; put it back
              rule: "((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) || !(has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.accessModes)) ? self.mysqlNode.pvcSpec.accessModes : ['ReadWriteOnce']) == (((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.accessModes)) ? oldSelf.mysqlNode.pvcSpec.accessModes : ['ReadWriteOnce']) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.dataSource)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.dataSource)) && self.mysqlNode.pvcSpec.dataSource == oldSelf.mysqlNode.pvcSpec.dataSource : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.dataSource))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.dataSourceRef)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.dataSourceRef)) && self.mysqlNode.pvcSpec.dataSourceRef == oldSelf.mysqlNode.pvcSpec.dataSourceRef : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.dataSourceRef))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.selector)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.selector)) && self.mysqlNode.pvcSpec.selector == oldSelf.mysqlNode.pvcSpec.selector : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.selector))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.storageClassName)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.storageClassName)) && self.mysqlNode.pvcSpec.storageClassName == oldSelf.mysqlNode.pvcSpec.storageClassName : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.storageClassName))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.volumeAttributesClassName)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeAttributesClassName)) && self.mysqlNode.pvcSpec.volumeAttributesClassName == oldSelf.mysqlNode.pvcSpec.volumeAttributesClassName : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeAttributesClassName))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.volumeMode)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeMode)) && self.mysqlNode.pvcSpec.volumeMode == oldSelf.mysqlNode.pvcSpec.volumeMode : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeMode))) && (((has(self.mysqlNode) && has(self.mysqlNode.pvcSpec)) && has(self.mysqlNode.pvcSpec.volumeName)) ? ((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeName)) && self.mysqlNode.pvcSpec.volumeName == oldSelf.mysqlNode.pvcSpec.volumeName : !((has(oldSelf.mysqlNode) && has(oldSelf.mysqlNode.pvcSpec)) && has(oldSelf.mysqlNode.pvcSpec.volumeName)))"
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
              backup:
                description: The state of its backups and restores.
                properties:
                  active:
                    description: >-
                      The Backup or Restore that holds the cluster. Updates, scaling and password
                      changes wait for it.
                    nullable: true
                    properties:
                      kind:
                        description: Which of the two it is.
                        enum:
                        - Backup
                        - Restore
                        type: string
                      name:
                        description: Its name.
                        type: string
                      uid:
                        description: Its UID.
                        type: string
                    required:
                    - kind
                    - name
                    - uid
                    type: object
                  archive:
                    description: The archived logs, as the collector last reported them.
                    nullable: true
                    properties:
                      id:
                        description: Identifies the history and the storage.
                        type: string
                      since:
                        description: Since when the collector has been expected to work.
                        nullable: true
                        type: string
                      spans:
                        description: The newest runs of transactions with no gap in them, in order.
                        items:
                          description: Archived transactions with no gap among them.
                          properties:
                            after:
                              description: The number before that of the first transaction.
                              format: int64
                              type: integer
                            last:
                              description: The number of the last transaction.
                              format: int64
                              type: integer
                            until:
                              description: No later transaction was acknowledged before this time.
                              type: string
                          required:
                          - after
                          - last
                          - until
                          type: object
                        type: array
                    required:
                    - id
                    type: object
                  lastSuccess:
                    description: The newest Backup that succeeded, and when it did.
                    nullable: true
                    properties:
                      name:
                        description: The Backup's name.
                        type: string
                      time:
                        description: The time.
                        type: string
                    required:
                    - name
                    - time
                    type: object
                  lastVerified:
                    description: The newest Backup that passed verification, and when it did.
                    nullable: true
                    properties:
                      name:
                        description: The Backup's name.
                        type: string
                      time:
                        description: The time.
                        type: string
                    required:
                    - name
                    - time
                    type: object
                  recoveryWindow:
                    description: The newest span of time to any point of which the cluster can be restored.
                    nullable: true
                    properties:
                      from:
                        description: The earliest date that can be restored.
                        type: string
                      to:
                        description: >-
                          The latest date that is known to be restorable. It is updated at most once a
                          minute.
                        type: string
                    required:
                    - from
                    - to
                    type: object
                  restore:
                    description: The last Restore that was committed.
                    nullable: true
                    properties:
                      claim:
                        description: The first member's new claim, if a Job is to fill that.
                        nullable: true
                        properties:
                          name:
                            description: Its name.
                            type: string
                          uid:
                            description: Its UID.
                            type: string
                        required:
                        - name
                        - uid
                        type: object
                      committed:
                        description: When it was committed.
                        type: string
                      name:
                        description: The Restore's name.
                        type: string
                      step:
                        description: |-
                          Stopping: the members stop. Loading: the first member, or the running cluster, gets the staged copy. Joining: the
                          other members copy from the first.
                        enum:
                        - Stopping
                        - Loading
                        - Joining
                        - Finished
                        type: string
                      uid:
                        description: The Restore's UID.
                        type: string
                    required:
                    - committed
                    - name
                    - step
                    - uid
                    type: object
                  schedules:
                    description: How far each schedule has come.
                    items:
                      description: How far a schedule has come.
                      properties:
                        lastSlot:
                          description: The last time that it named and that has been dealt with.
                          nullable: true
                          type: string
                        name:
                          description: The schedule's name.
                          type: string
                        schedule:
                          description: Its cron line.
                          type: string
                        since:
                          description: Since when it has had that line, in a cluster that is not paused.
                          type: string
                      required:
                      - name
                      - schedule
                      - since
                      type: object
                    type: array
                  verify:
                    description: How far the schedule of verifications has come.
                    nullable: true
                    properties:
                      lastSlot:
                        description: The last time that it named and that has been dealt with.
                        nullable: true
                        type: string
                      name:
                        description: The schedule's name.
                        type: string
                      schedule:
                        description: Its cron line.
                        type: string
                      since:
                        description: Since when it has had that line, in a cluster that is not paused.
                        type: string
                    required:
                    - name
                    - schedule
                    - since
                    type: object
                  verifying:
                    description: The Backup that is being verified.
                    nullable: true
                    properties:
                      kind:
                        description: Which of the two it is.
                        enum:
                        - Backup
                        - Restore
                        type: string
                      name:
                        description: Its name.
                        type: string
                      uid:
                        description: Its UID.
                        type: string
                    required:
                    - kind
                    - name
                    - uid
                    type: object
                type: object
              conditions:
                description: "`UpToDate`, `Available`, `Durable`, `Ready`, `Progressing`, `Degraded`, `Redundant` and `BackupHealthy`."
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
              options:
                description: What has become of the edits of `myCnf`.
                nullable: true
                properties:
                  applied:
                    description: A digest of the options that the servers have taken on since, with no restart.
                    nullable: true
                    type: string
                  next:
                    description: The options for which the pods are being restarted.
                    nullable: true
                    properties:
                      options:
                        additionalProperties:
                          type: string
                        description: >-
                          A short digest of each option's value. A key with a slash is not an option, but
                          needs a restart too.
                        type: object
                      template:
                        description: The value that stands for these options in the pod template.
                        type: string
                    required:
                    - options
                    - template
                    type: object
                  refused:
                    description: The edit that a server has refused.
                    nullable: true
                    properties:
                      id:
                        description: A digest of its options.
                        type: string
                      message:
                        description: What is wrong.
                        type: string
                    required:
                    - id
                    - message
                    type: object
                  runs:
                    additionalProperties:
                      type: string
                    description: The servers that ran when that restart was decided, by their pods' UIDs.
                    type: object
                  started:
                    description: The options as they were at the last rolling restart for them.
                    properties:
                      options:
                        additionalProperties:
                          type: string
                        description: >-
                          A short digest of each option's value. A key with a slash is not an option, but
                          needs a restart too.
                        type: object
                      template:
                        description: The value that stands for these options in the pod template.
                        type: string
                    required:
                    - options
                    - template
                    type: object
                  touched:
                    description: >-
                      The variables that may have been set since. They are set again on each server
                      that starts.
                    items:
                      type: string
                    type: array
                required:
                - started
                type: object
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
              unshared:
                description: Up to 20 views, routines and triggers that some servers have and others lack.
                items:
                  description: An object that is not on every server.
                  properties:
                    kind:
                      description: "`view`, `procedure`, `function` or `trigger`."
                      type: string
                    missingOn:
                      description: The pods that lack it.
                      items:
                        type: string
                      type: array
                    name:
                      description: Its database and its name.
                      type: string
                  required:
                  - kind
                  - missingOn
                  - name
                  type: object
                type: array
              users:
                description: The accounts of `spec.users`.
                items:
                  description: What has become of one entry of `spec.users`.
                  properties:
                    applied:
                      description: >-
                        An id of the password and the grants that the servers have accepted. It reveals
                        neither.
                      nullable: true
                      type: string
                    message:
                      description: What is wrong, or what is being waited for.
                      nullable: true
                      type: string
                    name:
                      description: The user name.
                      type: string
                    secretName:
                      description: The Secret with which an application connects.
                      nullable: true
                      type: string
                    state:
                      description: Where it stands.
                      enum:
                      - Pending
                      - Ready
                      - Failed
                      - Locking
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ndbclusterbackups.quorate.dev
spec:
  group: quorate.dev
  names:
    kind: NdbClusterBackup
    plural: ndbclusterbackups
    shortNames:
    - ndb-backup
    singular: ndbclusterbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.storageName
      name: Storage
      type: string
    - jsonPath: .status.destination
      name: Destination
      type: string
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.completed
      name: Completed
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One backup of an NdbCluster.
        properties:
          spec:
            description: What to back up, and where to. It cannot change.
            properties:
              clusterName:
                default: ""
                description: The cluster, in the same namespace. Required.
                type: string
              storageName:
                default: ""
                description: One of the cluster's spec.backup.storages. Required.
                type: string
            type: object
            x-kubernetes-validations:
            - message: the spec cannot change; create another resource
              rule: self == oldSelf
            - message: name the cluster in clusterName
              rule: has(self.clusterName) && self.clusterName != ''
            - message: name one of the cluster's storages in storageName
              rule: has(self.storageName) && self.storageName != ''
          status:
            default:
              observedGeneration: -1
            description: How far the backup has come, and what it holds.
            nullable: true
            properties:
              azure:
                description: Azure Blob Storage.
                nullable: true
                properties:
                  container:
                    description: The container, which must exist. It may end in `/prefix`.
                    type: string
                  credentialsSecret:
                    description: |-
                      A Secret with AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY. Without one, the workload identity of
                      the Jobs' service account is used.
                    type: string
                  endpointUrl:
                    description: The account's URL, unless it is the usual one.
                    type: string
                  storageClass:
                    description: "The access tier of the chunks: Hot, Cool or Cold."
                    type: string
                type: object
              completed:
                description: When it succeeded or failed.
                nullable: true
                type: string
              conditions:
                description: Verified and PITRReady.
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
              destination:
                description: "`s3://` or `azure://` and then the bucket and the path, or `pvc/` and the name of a claim."
                type: string
              earliestDate:
                description: The earliest date that a restore from it can stop at.
                nullable: true
                type: string
              encryptionSecret:
                description: |-
                  A Secret whose entry `key` is an identity from age-keygen. Backups are encrypted with it, and every entry of the
                  Secret is tried when one is read.
                type: string
              engine:
                description: The engine that wrote the data.
                nullable: true
                properties:
                  name:
                    description: >-
                      The engine, such as `mariadb`, or the format that a ReplicatedStateMachine
                      names.
                    type: string
                  version:
                    description: Its version, such as `11.8.10`, if that is known.
                    type: string
                required:
                - name
                - version
                type: object
              error:
                description: Why it failed, and the remedy.
                type: string
              hasLeftovers:
                description: Whether an attempt may have left chunks that are still to be removed.
                type: boolean
              history:
                description: The history of the data. Every restore begins a new one.
                nullable: true
                type: string
              ignored:
                description: The fields of the spec that are not acted on.
                nullable: true
                type: string
              job:
                description: The Job that is running or due.
                nullable: true
                properties:
                  failures:
                    description: How many of those have failed.
                    format: int32
                    type: integer
                  lastFailure:
                    description: Why the last of those failed.
                    nullable: true
                    properties:
                      message:
                        description: What happened, and the remedy if there is one.
                        type: string
                      reason:
                        description: The cause, in one word.
                        enum:
                        - InvalidSpec
                        - Unsupported
                        - CredentialsMissing
                        - StorageUnreachable
                        - StorageRefused
                        - BackupNotFound
                        - UnknownFormat
                        - Corrupt
                        - WrongKey
                        - Incompatible
                        - NoSpace
                        - TargetOutOfRange
                        - TargetNotEmpty
                        - QuorumIntact
                        - PartlyRestored
                        - AgentTooOld
                        - TransferFailed
                        - ToolFailed
                        - JobFailed
                        - TimedOut
                        - Superseded
                        - ClusterDeleted
                        type: string
                    required:
                    - message
                    - reason
                    type: object
                  name:
                    description: The Job's name.
                    type: string
                  notBefore:
                    description: When this one may start.
                    nullable: true
                    type: string
                  purpose:
                    description: What it does.
                    enum:
                    - Take
                    - Verify
                    - Delete
                    - Stage
                    - Serve
                    - Load
                    type: string
                  since:
                    description: When the first Job with this purpose was due.
                    type: string
                required:
                - failures
                - name
                - purpose
                - since
                type: object
              jobCount:
                description: How many Jobs there have been. It makes each name new.
                format: int32
                nullable: true
                type: integer
              lastTransaction:
                description: The number of its last transaction, if archived logs can be applied to it.
                format: int64
                nullable: true
                type: integer
              logs:
                description: The storage to which the cluster's logs went when it was taken.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              message:
                description: What it waits for.
                type: string
              observedGeneration:
                description: The generation of the spec that this describes.
                format: int64
                nullable: true
                type: integer
              omission:
                description: What the cluster has and the backup lacks.
                nullable: true
                type: string
              pod:
                description: The settings of its Jobs' pods, so that it can be deleted without the cluster.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              position:
                description: >-
                  A transaction that it is known to hold. With point-in-time recovery, this is
                  its last.
                type: string
              reason:
                description: Why it failed, in one word.
                enum:
                - InvalidSpec
                - Unsupported
                - CredentialsMissing
                - StorageUnreachable
                - StorageRefused
                - BackupNotFound
                - UnknownFormat
                - Corrupt
                - WrongKey
                - Incompatible
                - NoSpace
                - TargetOutOfRange
                - TargetNotEmpty
                - QuorumIntact
                - PartlyRestored
                - AgentTooOld
                - TransferFailed
                - ToolFailed
                - JobFailed
                - TimedOut
                - Superseded
                - ClusterDeleted
                - null
                nullable: true
                type: string
              s3:
                description: Amazon S3, or a server with its API.
                nullable: true
                properties:
                  bucket:
                    description: The bucket, which must exist. It may end in `/prefix`.
                    type: string
                  caBundle:
                    description: The certificate authority of the server, if it is not a public one.
                    nullable: true
                    properties:
                      key:
                        description: Its entry that holds the certificates, in PEM format.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  credentialsSecret:
                    description: |-
                      A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and optionally AWS_SESSION_TOKEN. Without one, the
                      workload identity of the Jobs' service account is used.
                    type: string
                  endpointUrl:
                    description: >-
                      The server's URL, unless it is Amazon's. With http:// nothing is encrypted on
                      the way.
                    type: string
                  region:
                    description: The bucket's region, us-east-1 by default.
                    type: string
                type: object
              sizeBytes:
                description: The size of the data before compression.
                format: int64
                nullable: true
                type: integer
              state:
                description: Starting, Running, and then Succeeded or Failed for good.
                enum:
                - Starting
                - Running
                - Succeeded
                - Failed
                - null
                nullable: true
                type: string
              storageName:
                description: The storage's name in the cluster's spec.
                type: string
              storage_type:
                description: The storage's type.
                type: string
              verified:
                description: When its last verification ended.
                nullable: true
                type: string
              verifiedFor:
                description: The value of the annotation quorate.dev/verify that asked for that verification.
                nullable: true
                type: string
              verifyTLS:
                description: Whether the server's certificate is checked. True by default.
                nullable: true
                type: boolean
              verifyingSince:
                description: When the verification that is under way got its turn.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: NdbClusterBackup
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, because it labels the Jobs
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ndbclusterrestores.quorate.dev
spec:
  group: quorate.dev
  names:
    kind: NdbClusterRestore
    plural: ndbclusterrestores
    shortNames:
    - ndb-restore
    singular: ndbclusterrestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.completed
      name: Completed
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Loads a backup into a running NdbCluster that has no tables yet.
        properties:
          spec:
            description: Which cluster to fill, and with what. It cannot change.
            properties:
              backupName:
                default: ""
                description: A Backup in the same namespace. Give only one source.
                type: string
              backupSource:
                description: A stored backup, which needs no Backup.
                nullable: true
                properties:
                  azure:
                    description: Azure Blob Storage.
                    nullable: true
                    properties:
                      container:
                        description: The container, which must exist. It may end in `/prefix`.
                        type: string
                      credentialsSecret:
                        description: |-
                          A Secret with AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY. Without one, the workload identity of
                          the Jobs' service account is used.
                        type: string
                      endpointUrl:
                        description: The account's URL, unless it is the usual one.
                        type: string
                      storageClass:
                        description: "The access tier of the chunks: Hot, Cool or Cold."
                        type: string
                    type: object
                  destination:
                    description: "`s3://` or `azure://` and then the bucket and the path, or `pvc/` and the name of a claim."
                    type: string
                  encryptionSecret:
                    description: |-
                      A Secret whose entry `key` is an identity from age-keygen. Backups are encrypted with it, and every entry of the
                      Secret is tried when one is read.
                    type: string
                  s3:
                    description: Amazon S3, or a server with its API.
                    nullable: true
                    properties:
                      bucket:
                        description: The bucket, which must exist. It may end in `/prefix`.
                        type: string
                      caBundle:
                        description: The certificate authority of the server, if it is not a public one.
                        nullable: true
                        properties:
                          key:
                            description: Its entry that holds the certificates, in PEM format.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      credentialsSecret:
                        description: |-
                          A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and optionally AWS_SESSION_TOKEN. Without one, the
                          workload identity of the Jobs' service account is used.
                        type: string
                      endpointUrl:
                        description: >-
                          The server's URL, unless it is Amazon's. With http:// nothing is encrypted on
                          the way.
                        type: string
                      region:
                        description: The bucket's region, us-east-1 by default.
                        type: string
                    type: object
                  storageName:
                    description: One of the cluster's storages. The fields s3 and azure take its place.
                    type: string
                  verifyTLS:
                    description: Whether the server's certificate is checked. True by default.
                    nullable: true
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              clusterName:
                default: ""
                description: The cluster that gets the data, in the same namespace. Required.
                type: string
              resources:
                description: The requests and limits of the Jobs that have the engine's tools.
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
            type: object
            x-kubernetes-validations:
            - message: the spec cannot change; create another resource
              rule: self == oldSelf
            - message: name the cluster in clusterName
              rule: has(self.clusterName) && self.clusterName != ''
            - message: give either backupName or backupSource
              rule: (has(self.backupName) && self.backupName != '') != has(self.backupSource)
          status:
            default:
              observedGeneration: -1
            description: How far the restore has come.
            nullable: true
            properties:
              comments:
                description: What it waits for, or why it failed.
                type: string
              committed:
                description: When the cluster gave up its own data.
                nullable: true
                type: string
              completed:
                description: When it succeeded or failed.
                nullable: true
                type: string
              fills:
                description: The UID of the claim into which a Job pulls the staged copy.
                nullable: true
                type: string
              ignored:
                description: The fields of the spec that are not acted on.
                nullable: true
                type: string
              installed:
                description: >-
                  Whether a Job has brought the staged copy into that claim, or into the running
                  cluster.
                type: boolean
              job:
                description: The Job that is running or due.
                nullable: true
                properties:
                  failures:
                    description: How many of those have failed.
                    format: int32
                    type: integer
                  lastFailure:
                    description: Why the last of those failed.
                    nullable: true
                    properties:
                      message:
                        description: What happened, and the remedy if there is one.
                        type: string
                      reason:
                        description: The cause, in one word.
                        enum:
                        - InvalidSpec
                        - Unsupported
                        - CredentialsMissing
                        - StorageUnreachable
                        - StorageRefused
                        - BackupNotFound
                        - UnknownFormat
                        - Corrupt
                        - WrongKey
                        - Incompatible
                        - NoSpace
                        - TargetOutOfRange
                        - TargetNotEmpty
                        - QuorumIntact
                        - PartlyRestored
                        - AgentTooOld
                        - TransferFailed
                        - ToolFailed
                        - JobFailed
                        - TimedOut
                        - Superseded
                        - ClusterDeleted
                        type: string
                    required:
                    - message
                    - reason
                    type: object
                  name:
                    description: The Job's name.
                    type: string
                  notBefore:
                    description: When this one may start.
                    nullable: true
                    type: string
                  purpose:
                    description: What it does.
                    enum:
                    - Take
                    - Verify
                    - Delete
                    - Stage
                    - Serve
                    - Load
                    type: string
                  since:
                    description: When the first Job with this purpose was due.
                    type: string
                required:
                - failures
                - name
                - purpose
                - since
                type: object
              jobCount:
                description: How many Jobs there have been. It makes each name new.
                format: int32
                nullable: true
                type: integer
              observedGeneration:
                description: The generation of the spec that this describes.
                format: int64
                nullable: true
                type: integer
              omission:
                description: What the backup has and the cluster could not be given.
                nullable: true
                type: string
              reason:
                description: Why it failed, in one word.
                enum:
                - InvalidSpec
                - Unsupported
                - CredentialsMissing
                - StorageUnreachable
                - StorageRefused
                - BackupNotFound
                - UnknownFormat
                - Corrupt
                - WrongKey
                - Incompatible
                - NoSpace
                - TargetOutOfRange
                - TargetNotEmpty
                - QuorumIntact
                - PartlyRestored
                - AgentTooOld
                - TransferFailed
                - ToolFailed
                - JobFailed
                - TimedOut
                - Superseded
                - ClusterDeleted
                - null
                nullable: true
                type: string
              restoredTo:
                description: The point that the restored data has reached.
                nullable: true
                properties:
                  position:
                    default: ""
                    description: The last transaction that the data holds, if that is known.
                    type: string
                  time:
                    default: "1970-01-01T00:00:00Z"
                    description: The time of that transaction, or else that of the backup.
                    type: string
                type: object
              servedAt:
                description: The address from which the first member pulls the staged copy.
                nullable: true
                type: string
              source:
                description: "What the check has found: the cluster, and where the backup and its logs are."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              stagedWith:
                description: >-
                  The image and the settings that have staged the data, while the staged copy is
                  whole.
                nullable: true
                type: string
              started:
                description: When the staging began.
                nullable: true
                type: string
              state:
                description: Its step. The cluster is untouched until Stopping Cluster.
                enum:
                - Starting
                - Restoring
                - Point-in-time recovering
                - Stopping Cluster
                - Starting Cluster
                - Succeeded
                - Failed
                - null
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: NdbClusterRestore
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, because it labels the Jobs
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
