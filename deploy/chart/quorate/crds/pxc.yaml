apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: perconaxtradbclusters.pxc.percona.com
spec:
  group: pxc.percona.com
  names:
    kind: PerconaXtraDBCluster
    plural: perconaxtradbclusters
    shortNames:
    - pxc
    - pxcs
    singular: perconaxtradbcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.host
      name: Endpoint
      type: string
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.pxc.ready
      name: PXC
      type: string
    - jsonPath: .status.proxysql.ready
      name: proxysql
      type: string
    - jsonPath: .status.haproxy.ready
      name: haproxy
      type: string
    - jsonPath: .status.writer
      name: Writer
      type: string
    - jsonPath: .status.serving
      name: Serving
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A Galera MySQL cluster behind HAProxy.
        properties:
          spec:
            description: The desired state of a cluster.
            properties:
              allowUnsafeConfigurations:
                description: Allows any sizes.
                type: boolean
              backup:
                description: >-
                  Where backups go, when they are taken, and point-in-time recovery. A mistake
                  here never stops the cluster.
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
                  pitr:
                    description: Point-in-time recovery, which archives the logs of all transactions.
                    nullable: true
                    properties:
                      enabled:
                        description: Turning it on or off restarts the database pods, one at a time.
                        type: boolean
                      resources:
                        description: The requests and limits of the collector.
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
                      storageName:
                        description: One of the storages, of the type s3 or azure.
                        type: string
                      timeBetweenUploads:
                        description: The seconds between the collector's rounds. 60 by default.
                        format: double
                        minimum: 0.0
                        nullable: true
                        type: number
                      timeoutSeconds:
                        description: For how many seconds a node may send the collector nothing. 60 by default.
                        format: double
                        minimum: 0.0
                        nullable: true
                        type: number
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
                      x-kubernetes-preserve-unknown-fields: true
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
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              crVersion:
                description: |-
                  The release of Percona's operator whose pods and Services to make. Set to 1.14.0 if empty; a later one is
                  treated as that.
                type: string
                x-kubernetes-validations:
                - message: give a release such as 1.14.0, or leave it out
                  rule: self.matches('^(v?[0-9]{1,9}([.][0-9]{1,9}){0,2}([-+].+)?)?$')
              enableCRValidationWebhook:
                description: "Not acted on: the CRD's own rules refuse bad manifests."
                type: boolean
              haproxy:
                description: The proxies, which send all writes to one node.
                properties:
                  affinity:
                    description: By default, no two of these pods share a node.
                    properties:
                      advanced:
                        description: A pod's affinity, used as written in place of that rule.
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
                      antiAffinityTopologyKey:
                        description: |-
                          What no two pods may share: kubernetes.io/hostname (the default), topology.kubernetes.io/zone or region, their
                          failure-domain.beta.kubernetes.io forms, or `none`.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  configuration:
                    description: |-
                      The database's option file, or HAProxy's globals and frontends. `{{ containerMemoryLimit * 3 / 4 }}` and the
                      like become a number of bytes. A Secret named like the StatefulSet takes its place.
                    maxLength: 262144
                    type: string
                  containerSecurityContext:
                    description: >-
                      The security context of the operator's containers. The database's is also that
                      of every init container.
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
                  enabled:
                    description: Whether to run HAProxy.
                    type: boolean
                  envVarsSecret:
                    description: |-
                      A Secret of further variables, which need not exist: `<name>-env-vars-pxc` or `<name>-env-vars-haproxy` by
                      default.
                    type: string
                  exposePrimary:
                    description: >-
                      The Service `<name>-haproxy`, which leads to the writer. It exists whatever
                      `enabled` says.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: "Annotations. `percona.com/headless-service: \"true\"` makes a ClusterIP Service headless."
                        type: object
                      enabled:
                        description: Whether the Service exists.
                        type: boolean
                      externalTrafficPolicy:
                        description: Cluster (the default) or Local, for a NodePort or LoadBalancer.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      internalTrafficPolicy:
                        description: Cluster (the default) or Local.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels. They cannot replace the operator's.
                        type: object
                      loadBalancerIP:
                        description: >-
                          The address to ask of a load balancer. Not for the pods' own Services, which
                          cannot share one.
                        type: string
                      loadBalancerSourceRanges:
                        description: >-
                          The networks that a load balancer admits. The replicas Service has the
                          primary's by default.
                        items:
                          type: string
                        type: array
                      type:
                        description: ClusterIP (the default), NodePort or LoadBalancer.
                        enum:
                        - ""
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  exposeReplicas:
                    description: >-
                      The Service `<name>-haproxy-replicas`, which leads to all nodes. It exists if
                      this is absent or enabled.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: "Annotations. `percona.com/headless-service: \"true\"` makes a ClusterIP Service headless."
                        type: object
                      enabled:
                        description: Whether the Service exists.
                        type: boolean
                      externalTrafficPolicy:
                        description: Cluster (the default) or Local, for a NodePort or LoadBalancer.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      internalTrafficPolicy:
                        description: Cluster (the default) or Local.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels. They cannot replace the operator's.
                        type: object
                      loadBalancerIP:
                        description: >-
                          The address to ask of a load balancer. Not for the pods' own Services, which
                          cannot share one.
                        type: string
                      loadBalancerSourceRanges:
                        description: >-
                          The networks that a load balancer admits. The replicas Service has the
                          primary's by default.
                        items:
                          type: string
                        type: array
                      type:
                        description: ClusterIP (the default), NodePort or LoadBalancer.
                        enum:
                        - ""
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalTrafficPolicy:
                    description: The older form of exposePrimary.externalTrafficPolicy, and its default.
                    enum:
                    - ""
                    - Cluster
                    - Local
                    type: string
                  gracePeriod:
                    description: "How many seconds a pod has to stop: by default 600 for the database and 30 for HAProxy."
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  hookScript:
                    description: A shell script to run just before the server starts.
                    maxLength: 262144
                    type: string
                  image:
                    description: The image. Required.
                    type: string
                  imagePullPolicy:
                    description: Always by default.
                    enum:
                    - ""
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Further labels of the pods. They cannot replace the operator's.
                    type: object
                  lifecycle:
                    description: The main container's postStart and preStop hooks.
                    properties:
                      postStart:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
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
                              path:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      preStop:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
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
                              path:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      stopSignal:
                        type: string
                    type: object
                  livenessDelaySec:
                    description: Overrides the liveness probe's delay, even with 0.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  livenessProbes:
                    description: The liveness probe's numbers; 0 means the default. A handler is ignored.
                    properties:
                      failureThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      initialDelaySeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      periodSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      successThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      timeoutSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  loadBalancerIP:
                    description: Takes the place of exposePrimary.loadBalancerIP below crVersion 1.14.
                    type: string
                  loadBalancerSourceRanges:
                    description: The older form of exposePrimary.loadBalancerSourceRanges, and its default.
                    items:
                      type: string
                    type: array
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    type: object
                  podDisruptionBudget:
                    description: By default, one pod may be unavailable.
                    properties:
                      maxUnavailable:
                        description: How many pods, or what percentage, may go when nodes are drained.
                        nullable: true
                        x-kubernetes-int-or-string: true
                      minAvailable:
                        description: How many pods, or what percentage, must stay when nodes are drained.
                        nullable: true
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: set minAvailable or maxUnavailable, not both
                      rule: "!has(self.minAvailable) || !has(self.maxUnavailable)"
                  podSecurityContext:
                    description: >-
                      The pods' security context. By default the database has group 1001, which also
                      owns its volume.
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
                  readinessDelaySec:
                    description: Overrides the readiness probe's delay, even with 0.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  readinessProbes:
                    description: The readiness probe's numbers; 0 means the default. A handler is ignored.
                    properties:
                      failureThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      initialDelaySeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      periodSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      successThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      timeoutSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicasExternalTrafficPolicy:
                    description: The older form of exposeReplicas.externalTrafficPolicy, and its default.
                    enum:
                    - ""
                    - Cluster
                    - Local
                    type: string
                  replicasLoadBalancerIP:
                    description: Takes the place of exposeReplicas.loadBalancerIP below crVersion 1.14.
                    type: string
                  replicasLoadBalancerSourceRanges:
                    description: The older form of exposeReplicas.loadBalancerSourceRanges, and its default.
                    items:
                      type: string
                    type: array
                  replicasServiceAnnotations:
                    additionalProperties:
                      type: string
                    description: The older form of exposeReplicas.annotations. Both apply, and the newer wins.
                    type: object
                  replicasServiceEnabled:
                    description: Takes the place of exposeReplicas.enabled below crVersion 1.14. True by default.
                    nullable: true
                    type: boolean
                  replicasServiceLabels:
                    additionalProperties:
                      type: string
                    description: Takes the place of exposeReplicas.labels in crVersion 1.12 and 1.13.
                    type: object
                  replicasServiceType:
                    description: The older form of exposeReplicas.type, and its default.
                    enum:
                    - ""
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                  resources:
                    description: >-
                      The main container's requests and limits. The database sizes its buffer pool
                      and connections by a memory limit.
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
                    description: As in a pod.
                    type: string
                  schedulerName:
                    description: As in a pod.
                    type: string
                  serviceAccountName:
                    description: >-
                      The pods' service account, `default` by default. The pods get its token only if
                      this or a sidecar is given.
                    type: string
                  serviceAnnotations:
                    additionalProperties:
                      type: string
                    description: The older form of exposePrimary.annotations. Both apply, and the newer wins.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Takes the place of exposePrimary.labels below crVersion 1.14.
                    type: object
                  serviceType:
                    description: The older form of exposePrimary.type, and its default.
                    enum:
                    - ""
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                  sidecarPVCs:
                    description: Further claim templates. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  sidecarResources:
                    description: The requests and limits of the container pxc-monit.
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
                  sidecarVolumes:
                    description: Further volumes. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  sidecars:
                    description: Further containers. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  size:
                    description: >-
                      How many pods to run. Unless unsafe sizes are allowed, the database has 3 or 5
                      and HAProxy at least 2.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  tolerations:
                    description: As in a pod.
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
                      As in a pod. By default a constraint has maxSkew 1, the hostname key and
                      ScheduleAnyway, and selects these pods.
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
                      type: object
                    maxItems: 100
                    type: array
                  volumeSpec:
                    description: |-
                      Where the data lives. Required for the database; HAProxy's is mounted only by sidecars that ask for
                      `haproxydata`.
                    nullable: true
                    properties:
                      emptyDir:
                        description: |-
                          A directory that is lost with its pod. The operator stops the last pod that holds the data only if the resource
                          has the annotation `pxc.quorate.dev/discard-data: "true"`.
                        properties:
                          medium:
                            type: string
                          sizeLimit:
                            nullable: true
                            x-kubernetes-int-or-string: true
                        type: object
                      hostPath:
                        description: A directory of the node. It wins over emptyDir.
                        properties:
                          path:
                            type: string
                          type:
                            type: string
                        required:
                        - path
                        type: object
                      persistentVolumeClaim:
                        description: A claim for each pod, ReadWriteOnce by default. It wins over the other two.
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
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: an image is required
                  rule: "!has(self.enabled) || !self.enabled || (has(self.image) && self.image != '')"
              ignoreAnnotations:
                description: "Has no effect: annotations that others add to a Service always stay."
                items:
                  type: string
                type: array
              ignoreLabels:
                description: "Has no effect: labels that others add to a Service always stay."
                items:
                  type: string
                type: array
              initContainer:
                description: The container that brings the agent into each pod.
                properties:
                  image:
                    description: An image of this operator. By default the one that is running.
                    type: string
                  resources:
                    description: By default, limits of 50m CPU and 50M memory.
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
                x-kubernetes-preserve-unknown-fields: true
              initImage:
                description: An older spelling of initContainer.image.
                type: string
              logcollector:
                description: "Not acted on: the servers log to their containers' output."
                properties:
                  enabled:
                    description: Whether it is asked for.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              metrics:
                description: Prometheus metrics of the database servers.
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
              pause:
                description: Stops every pod, and keeps the data, Secrets and Services.
                type: boolean
              platform:
                description: kubernetes or openshift, where pods get no fsGroup. Detected by default.
                enum:
                - ""
                - kubernetes
                - openshift
                type: string
              pmm:
                description: A sidecar for Percona Monitoring and Management.
                properties:
                  containerSecurityContext:
                    description: The sidecar's security context.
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
                  enabled:
                    description: |-
                      Adds the sidecar to every pod, once the users Secret has the key pmmservertoken (for PMM 3), pmmserverkey or
                      pmmserver.
                    type: boolean
                  image:
                    description: The PMM client's image. Required if enabled.
                    type: string
                  imagePullPolicy:
                    description: Always by default.
                    enum:
                    - ""
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  pxcParams:
                    description: >-
                      Settings of the database's service in PMM, written as flags of `pmm-admin add
                      mysql`.
                    type: string
                  resources:
                    description: The sidecar's requests and limits.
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
                  serverHost:
                    description: |-
                      The PMM server's address. Its certificate must be signed by one of the system's authorities, or by the one in
                      the key pmmserverca of the users Secret.
                    type: string
                  serverUser:
                    description: The user whose password is the key pmmserver.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: an image is required
                  rule: "!has(self.enabled) || !self.enabled || (has(self.image) && self.image != '')"
              proxysql:
                description: Not supported. Enabling it is an error.
                properties:
                  enabled:
                    description: Whether it is asked for.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pxc:
                description: The database. Required.
                properties:
                  affinity:
                    description: By default, no two of these pods share a node.
                    properties:
                      advanced:
                        description: A pod's affinity, used as written in place of that rule.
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
                      antiAffinityTopologyKey:
                        description: |-
                          What no two pods may share: kubernetes.io/hostname (the default), topology.kubernetes.io/zone or region, their
                          failure-domain.beta.kubernetes.io forms, or `none`.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  autoRecovery:
                    description: >-
                      Whether the operator restarts the cluster after all its nodes have crashed.
                      True by default.
                    nullable: true
                    type: boolean
                  configuration:
                    description: |-
                      The database's option file, or HAProxy's globals and frontends. `{{ containerMemoryLimit * 3 / 4 }}` and the
                      like become a number of bytes. A Secret named like the StatefulSet takes its place.
                    maxLength: 262144
                    type: string
                  containerSecurityContext:
                    description: >-
                      The security context of the operator's containers. The database's is also that
                      of every init container.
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
                  envVarsSecret:
                    description: |-
                      A Secret of further variables, which need not exist: `<name>-env-vars-pxc` or `<name>-env-vars-haproxy` by
                      default.
                    type: string
                  expose:
                    description: >-
                      If enabled, a Service for each pod. The labels and annotations also go on the
                      two headless Services.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: "Annotations. `percona.com/headless-service: \"true\"` makes a ClusterIP Service headless."
                        type: object
                      enabled:
                        description: Whether the Service exists.
                        type: boolean
                      externalTrafficPolicy:
                        description: Cluster (the default) or Local, for a NodePort or LoadBalancer.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      internalTrafficPolicy:
                        description: Cluster (the default) or Local.
                        enum:
                        - ""
                        - Cluster
                        - Local
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Further labels. They cannot replace the operator's.
                        type: object
                      loadBalancerIP:
                        description: >-
                          The address to ask of a load balancer. Not for the pods' own Services, which
                          cannot share one.
                        type: string
                      loadBalancerSourceRanges:
                        description: >-
                          The networks that a load balancer admits. The replicas Service has the
                          primary's by default.
                        items:
                          type: string
                        type: array
                      type:
                        description: ClusterIP (the default), NodePort or LoadBalancer.
                        enum:
                        - ""
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  gracePeriod:
                    description: "How many seconds a pod has to stop: by default 600 for the database and 30 for HAProxy."
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  hookScript:
                    description: A shell script to run just before the server starts.
                    maxLength: 262144
                    type: string
                  image:
                    description: The image. Required.
                    type: string
                  imagePullPolicy:
                    description: Always by default.
                    enum:
                    - ""
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Further labels of the pods. They cannot replace the operator's.
                    type: object
                  lifecycle:
                    description: The main container's postStart and preStop hooks.
                    properties:
                      postStart:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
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
                              path:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      preStop:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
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
                              path:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      stopSignal:
                        type: string
                    type: object
                  livenessDelaySec:
                    description: Overrides the liveness probe's delay, even with 0.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  livenessProbes:
                    description: The liveness probe's numbers; 0 means the default. A handler is ignored.
                    properties:
                      failureThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      initialDelaySeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      periodSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      successThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      timeoutSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    type: object
                  podDisruptionBudget:
                    description: By default, one pod may be unavailable.
                    properties:
                      maxUnavailable:
                        description: How many pods, or what percentage, may go when nodes are drained.
                        nullable: true
                        x-kubernetes-int-or-string: true
                      minAvailable:
                        description: How many pods, or what percentage, must stay when nodes are drained.
                        nullable: true
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: set minAvailable or maxUnavailable, not both
                      rule: "!has(self.minAvailable) || !has(self.maxUnavailable)"
                  podSecurityContext:
                    description: >-
                      The pods' security context. By default the database has group 1001, which also
                      owns its volume.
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
                  readinessDelaySec:
                    description: Overrides the readiness probe's delay, even with 0.
                    format: int32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  readinessProbes:
                    description: The readiness probe's numbers; 0 means the default. A handler is ignored.
                    properties:
                      failureThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      initialDelaySeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      periodSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      successThreshold:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                      timeoutSeconds:
                        description: As in a probe.
                        format: int32
                        minimum: 0.0
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicationChannels:
                    description: "Not supported: nothing replicates between clusters. With a channel, the state is error."
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  resources:
                    description: >-
                      The main container's requests and limits. The database sizes its buffer pool
                      and connections by a memory limit.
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
                    description: As in a pod.
                    type: string
                  schedulerName:
                    description: As in a pod.
                    type: string
                  serviceAccountName:
                    description: >-
                      The pods' service account, `default` by default. The pods get its token only if
                      this or a sidecar is given.
                    type: string
                  sidecarPVCs:
                    description: Further claim templates. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  sidecarVolumes:
                    description: Further volumes. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  sidecars:
                    description: Further containers. One whose name is taken is skipped.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 100
                    type: array
                  size:
                    description: >-
                      How many pods to run. Unless unsafe sizes are allowed, the database has 3 or 5
                      and HAProxy at least 2.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  tolerations:
                    description: As in a pod.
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
                      As in a pod. By default a constraint has maxSkew 1, the hostname key and
                      ScheduleAnyway, and selects these pods.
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
                      type: object
                    maxItems: 100
                    type: array
                  volumeSpec:
                    description: |-
                      Where the data lives. Required for the database; HAProxy's is mounted only by sidecars that ask for
                      `haproxydata`.
                    nullable: true
                    properties:
                      emptyDir:
                        description: |-
                          A directory that is lost with its pod. The operator stops the last pod that holds the data only if the resource
                          has the annotation `pxc.quorate.dev/discard-data: "true"`.
                        properties:
                          medium:
                            type: string
                          sizeLimit:
                            nullable: true
                            x-kubernetes-int-or-string: true
                        type: object
                      hostPath:
                        description: A directory of the node. It wins over emptyDir.
                        properties:
                          path:
                            type: string
                          type:
                            type: string
                        required:
                        - path
                        type: object
                      persistentVolumeClaim:
                        description: A claim for each pod, ReadWriteOnce by default. It wins over the other two.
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
                        x-kubernetes-validations:
                        - message: give the claim a size in resources.requests.storage
                          rule: >-
                            has(self.resources) && has(self.resources.requests) && 'storage' in
                            self.resources.requests
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: an image is required
                  rule: has(self.image) && self.image != ''
                - message: give volumeSpec a persistentVolumeClaim, a hostPath or an emptyDir
                  rule: >-
                    has(self.volumeSpec) && (has(self.volumeSpec.persistentVolumeClaim) ||
                    has(self.volumeSpec.hostPath) || has(self.volumeSpec.emptyDir))
              secretsName:
                description: |-
                  The Secret with the accounts' passwords, `<name>-secrets` by default. A new cluster generates those that it
                  lacks. If it goes missing, it is made again with the passwords that the database has.
                nullable: true
                type: string
              sslInternalSecretName:
                description: >-
                  The Secret with the certificate that the servers prefer, `<name>-ssl-internal`
                  by default.
                nullable: true
                type: string
              sslSecretName:
                description: The Secret with the certificate for clients, `<name>-ssl` by default.
                nullable: true
                type: string
              tls:
                description: Encryption of clients' connections, replication and state transfers.
                properties:
                  SANs:
                    description: Further DNS names and IP addresses for the certificates that the operator signs.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  enabled:
                    description: false turns TLS off.
                    nullable: true
                    type: boolean
                  issuerConf:
                    description: >-
                      A cert-manager issuer. With one, the operator signs nothing; it does not create
                      Certificates either.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              unsafeFlags:
                description: Lifts single limits on size.
                properties:
                  proxySize:
                    description: Allows any haproxy.size.
                    type: boolean
                  pxcSize:
                    description: Allows any pxc.size.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              updateStrategy:
                description: |-
                  How database pods are replaced: SmartUpdate (the default), which waits for a whole cluster and takes the writer
                  last, RollingUpdate or OnDelete.
                enum:
                - ""
                - RollingUpdate
                - OnDelete
                - SmartUpdate
                type: string
              upgradeOptions:
                description: "Not acted on: images change only when you change them."
                properties:
                  apply:
                    description: Anything but disabled or never is reported in the status.
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
              vaultSecretName:
                description: |-
                  Encryption at rest is not supported. If this Secret exists (`<name>-vault` by default), a new cluster is not
                  made, and a running one has the state error.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: add the section pxc, with an image and a volumeSpec
              rule: has(self.pxc)
          status:
            default:
              galera:
                members: 0
              haproxy:
                ready: 0
                size: 0
              observedGeneration: -1
              pxc:
                ready: 0
                size: 0
              ready: 0
              size: 0
            description: What the operator last saw, and what it must remember.
            nullable: true
            properties:
              backup:
                description: Backups, restores and archived logs.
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
                description: >-
                  Available, Ready, Progressing, Degraded, Redundant and BackupHealthy, and one
                  for each state other than ready.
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
              galera:
                default:
                  members: 0
                description: What recovery from a full crash depends on.
                properties:
                  agentImages:
                    additionalProperties:
                      type: string
                    description: By component, the init image that its pods keep, and their template's digest.
                    type: object
                  members:
                    default: 0
                    description: >-
                      How many ordinals, from 0, may hold the newest write. Recovery waits for all of
                      them.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  order:
                    description: The order to bootstrap that is outstanding.
                    nullable: true
                    properties:
                      forced:
                        default: false
                        description: Whether a person chose the pod.
                        type: boolean
                      incarnation:
                        default: ""
                        description: The one start of its node that may obey.
                        type: string
                      newHistory:
                        default: false
                        description: Whether the cluster takes a new UUID, because other volumes may be ahead.
                        type: boolean
                      pod:
                        default: ""
                        description: The pod's name.
                        type: string
                      podUid:
                        default: ""
                        description: The pod's UID.
                        type: string
                      position:
                        default: ""
                        description: "What its volume held: a UUID and a transaction number, `empty` or `unknown`."
                        type: string
                    type: object
                  resuming:
                    description: >-
                      Whether the cluster has not run since it was made or paused, so that it starts
                      whatever `autoRecovery` says.
                    type: boolean
                  uuid:
                    description: >-
                      The UUID of the cluster's history. Only a volume that holds this history is
                      bootstrapped from.
                    nullable: true
                    type: string
                  waitingSince:
                    description: Since when a primary component has been awaited, or the outstanding order.
                    nullable: true
                    type: string
                type: object
              haproxy:
                default:
                  ready: 0
                  size: 0
                description: The proxies.
                properties:
                  image:
                    description: The image that has that version.
                    type: string
                  labelSelectorPath:
                    description: The pods' label selector.
                    type: string
                  message:
                    description: Why pods do not start.
                    type: string
                  ready:
                    default: 0
                    description: How many of them are ready.
                    format: int32
                    type: integer
                  size:
                    default: 0
                    description: How many pods there should be.
                    format: int32
                    type: integer
                  status:
                    description: The component's state.
                    enum:
                    - initializing
                    - ready
                    - stopping
                    - paused
                    - error
                    - unknown
                    - null
                    nullable: true
                    type: string
                  version:
                    description: The database server's version.
                    type: string
                type: object
              host:
                description: Where clients connect. Empty while a load balancer has no address.
                type: string
              members:
                description: The database and HAProxy pods.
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
              message:
                description: What is wrong, what is being waited for, and what in the spec is not acted on.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation of the spec that this describes.
                format: int64
                nullable: true
                type: integer
              options:
                description: What has become of the edits of `pxc.configuration`.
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
              pxc:
                default:
                  ready: 0
                  size: 0
                description: The database.
                properties:
                  image:
                    description: The image that has that version.
                    type: string
                  labelSelectorPath:
                    description: The pods' label selector.
                    type: string
                  message:
                    description: Why pods do not start.
                    type: string
                  ready:
                    default: 0
                    description: How many of them are ready.
                    format: int32
                    type: integer
                  size:
                    default: 0
                    description: How many pods there should be.
                    format: int32
                    type: integer
                  status:
                    description: The component's state.
                    enum:
                    - initializing
                    - ready
                    - stopping
                    - paused
                    - error
                    - unknown
                    - null
                    nullable: true
                    type: string
                  version:
                    description: The database server's version.
                    type: string
                type: object
              ready:
                default: 0
                description: How many of them are ready.
                format: int32
                type: integer
              replacement:
                description: The current or last replacement of a database pod's volume.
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
                description: How many of the members serve, of how many.
                nullable: true
                type: string
              size:
                default: 0
                description: How many database and HAProxy pods there should be.
                format: int32
                type: integer
              state:
                description: The state of the whole cluster.
                enum:
                - initializing
                - ready
                - stopping
                - paused
                - error
                - unknown
                - null
                nullable: true
                type: string
              switchover:
                description: The current or last request to move the writer.
                nullable: true
                properties:
                  message:
                    description: What is happening, or why it did not work.
                    type: string
                  phase:
                    description: How far it has come.
                    enum:
                    - Running
                    - Succeeded
                    - Failed
                    - Refused
                    type: string
                  since:
                    description: When it reached that phase.
                    type: string
                  target:
                    description: The pod that is to take the writes.
                    type: string
                required:
                - message
                - phase
                - since
                - target
                type: object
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
              writer:
                description: The database pod to which the proxies send writes.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: PerconaXtraDBCluster
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            metadata.name must be at most 22 lower-case letters, digits or inner dashes,
            and start with a letter, because Services and pods are named after it
          rule: >-
            size(self.metadata.name) <= 22 &&
            self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.pxc.labelSelectorPath
        specReplicasPath: .spec.pxc.size
        statusReplicasPath: .status.pxc.size
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: perconaxtradbclusterbackups.pxc.percona.com
spec:
  group: pxc.percona.com
  names:
    kind: PerconaXtraDBClusterBackup
    plural: perconaxtradbclusterbackups
    shortNames:
    - pxc-backup
    - pxc-backups
    singular: perconaxtradbclusterbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.pxcCluster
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
    name: v1
    schema:
      openAPIV3Schema:
        description: One backup of a PerconaXtraDBCluster.
        properties:
          spec:
            description: What to back up, and where to. It cannot change.
            properties:
              containerOptions:
                description: "Not acted on: the backup tool's options are fixed."
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pxcCluster:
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
            - message: name the cluster in pxcCluster
              rule: has(self.pxcCluster) && self.pxcCluster != ''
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
        title: PerconaXtraDBClusterBackup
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
  name: perconaxtradbclusterrestores.pxc.percona.com
spec:
  group: pxc.percona.com
  names:
    kind: PerconaXtraDBClusterRestore
    plural: perconaxtradbclusterrestores
    shortNames:
    - pxc-restore
    - pxc-restores
    singular: perconaxtradbclusterrestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.pxcCluster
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
    name: v1
    schema:
      openAPIV3Schema:
        description: Replaces all the data of a PerconaXtraDBCluster with that of a backup.
        properties:
          spec:
            description: Whose data to replace, and with what. It cannot change.
            properties:
              backupName:
                default: ""
                description: A PerconaXtraDBClusterBackup in the same namespace. Give this or backupSource.
                type: string
              backupSource:
                description: A stored backup, which needs no PerconaXtraDBClusterBackup.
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
              containerOptions:
                description: "Not acted on: the backup tool's options are fixed."
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pitr:
                description: A point after the backup to go on to.
                nullable: true
                properties:
                  backupSource:
                    description: >-
                      The storage that holds the logs. By default that of the cluster's own pitr, or
                      else the backup's.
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
                  date:
                    description: "For the type date: `YYYY-MM-DD hh:mm:ss` in UTC, or RFC 3339."
                    type: string
                  gtid:
                    description: "For the types transaction and skip: `<history>:<number>`. For skip, the number may be a range `a-b`."
                    type: string
                  type:
                    description: >-
                      latest; date or transaction, which stop before that; or skip, which leaves
                      transactions out of the latest.
                    enum:
                    - latest
                    - date
                    - transaction
                    - skip
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pxcCluster:
                default: ""
                description: The cluster whose data is replaced, in the same namespace. Required.
                type: string
              resources:
                description: The requests and limits of the Jobs. By default the database's.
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
            - message: name the cluster in pxcCluster
              rule: has(self.pxcCluster) && self.pxcCluster != ''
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
        title: PerconaXtraDBClusterRestore
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, because it labels the Jobs
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
