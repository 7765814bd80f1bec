apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: replicatedstatemachines.workloads.kubeblocks.io
spec:
  group: workloads.kubeblocks.io
  names:
    categories:
    - kubeblocks
    - all
    kind: ReplicatedStateMachine
    plural: replicatedstatemachines
    shortNames:
    - rsm
    singular: replicatedstatemachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.membersStatus[?(@.role.isLeader==true)].podName
      name: LEADER
      type: string
    - jsonPath: .status.readyReplicas
      name: READY
      type: string
    - jsonPath: .status.replicas
      name: REPLICAS
      type: string
    - jsonPath: .status.serving
      name: SERVING
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A StatefulSet that knows its leader, and adds, removes and updates members
          without losing quorum.
        properties:
          spec:
            description: The desired state of a replicated state machine.
            properties:
              alternativeServices:
                description: Further Services, created as written, selector included.
                items:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        creationTimestamp:
                          format: date-time
                          type: string
                        deletionGracePeriodSeconds:
                          format: int64
                          type: integer
                        deletionTimestamp:
                          format: date-time
                          type: string
                        finalizers:
                          items:
                            type: string
                          type: array
                        generateName:
                          type: string
                        generation:
                          format: int64
                          type: integer
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        managedFields:
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        name:
                          type: string
                        namespace:
                          type: string
                        ownerReferences:
                          items:
                            properties:
                              apiVersion:
                                type: string
                              blockOwnerDeletion:
                                type: boolean
                              controller:
                                type: boolean
                              kind:
                                type: string
                              name:
                                type: string
                              uid:
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - uid
                            type: object
                          type: array
                        resourceVersion:
                          type: string
                        selfLink:
                          type: string
                        uid:
                          type: string
                      type: object
                    spec:
                      properties:
                        allocateLoadBalancerNodePorts:
                          type: boolean
                        clusterIP:
                          type: string
                        clusterIPs:
                          items:
                            type: string
                          type: array
                        externalIPs:
                          items:
                            type: string
                          type: array
                        externalName:
                          type: string
                        externalTrafficPolicy:
                          type: string
                        healthCheckNodePort:
                          format: int32
                          type: integer
                        internalTrafficPolicy:
                          type: string
                        ipFamilies:
                          items:
                            type: string
                          type: array
                        ipFamilyPolicy:
                          type: string
                        loadBalancerClass:
                          type: string
                        loadBalancerIP:
                          type: string
                        loadBalancerSourceRanges:
                          items:
                            type: string
                          type: array
                        ports:
                          items:
                            properties:
                              appProtocol:
                                type: string
                              name:
                                type: string
                              nodePort:
                                format: int32
                                type: integer
                              port:
                                format: int32
                                type: integer
                              protocol:
                                type: string
                              targetPort:
                                nullable: true
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                          type: array
                        publishNotReadyAddresses:
                          type: boolean
                        selector:
                          additionalProperties:
                            type: string
                          type: object
                        sessionAffinity:
                          type: string
                        sessionAffinityConfig:
                          properties:
                            clientIP:
                              properties:
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                          type: object
                        trafficDistribution:
                          type: string
                        type:
                          type: string
                      type: object
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                maxItems: 32
                type: array
              backup:
                description: >-
                  How backups are taken and restored, where they go, and when. Editing it
                  restarts no pod.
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
                  backupAction:
                    description: >-
                      Prints a consistent copy of KB_RSM_TARGET_HOST, or of the files in
                      KB_RSM_SOURCE_DIR if that is set. Required.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  format:
                    description: |-
                      A name for what backupAction prints, such as etcd-snapshot. A backup is restored only into a group with the same.
                      Required.
                    nullable: true
                    type: string
                  imagePullSecrets:
                    description: Further Secrets with which the Jobs pull images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  restoreAction:
                    description: |-
                      Reads a copy from its input, and builds in KB_RSM_DATA_DIR the volume of pod 0 as the only member of a new group.
                      Required.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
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
                  verifyAction:
                    description: Succeeds if KB_RSM_DATA_DIR is sound, and leaves that unchanged.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  volumeName:
                    description: The claim template whose volume holds the data. By default the first.
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: give format, backupAction and restoreAction
                  rule: has(self.format) && has(self.backupAction) && has(self.restoreAction)
              credential:
                description: The account that probes and actions use, as KB_RSM_USERNAME and KB_RSM_PASSWORD.
                nullable: true
                properties:
                  generatePassword:
                    description: |-
                      Creates the Secret that password.valueFrom.secretKeyRef names, with a random password, if it is missing and the
                      group has no data yet. The operator never changes or deletes that Secret.
                    type: boolean
                  password:
                    description: The account's password.
                    properties:
                      value:
                        description: The value itself.
                        nullable: true
                        type: string
                      valueFrom:
                        description: As in a container's env.
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - key
                            type: object
                          fieldRef:
                            properties:
                              apiVersion:
                                type: string
                              fieldPath:
                                type: string
                            required:
                            - fieldPath
                            type: object
                          fileKeyRef:
                            properties:
                              key:
                                type: string
                              optional:
                                type: boolean
                              path:
                                type: string
                              volumeName:
                                type: string
                            required:
                            - key
                            - path
                            - volumeName
                            type: object
                          resourceFieldRef:
                            properties:
                              containerName:
                                type: string
                              divisor:
                                nullable: true
                                x-kubernetes-int-or-string: true
                              resource:
                                type: string
                            required:
                            - resource
                            type: object
                          secretKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - key
                            type: object
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set value or valueFrom, not both
                      rule: "!has(self.valueFrom) || !has(self.value) || self.value == ''"
                  username:
                    description: The account's name.
                    properties:
                      value:
                        description: The value itself.
                        nullable: true
                        type: string
                      valueFrom:
                        description: As in a container's env.
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - key
                            type: object
                          fieldRef:
                            properties:
                              apiVersion:
                                type: string
                              fieldPath:
                                type: string
                            required:
                            - fieldPath
                            type: object
                          fileKeyRef:
                            properties:
                              key:
                                type: string
                              optional:
                                type: boolean
                              path:
                                type: string
                              volumeName:
                                type: string
                            required:
                            - key
                            - path
                            - volumeName
                            type: object
                          resourceFieldRef:
                            properties:
                              containerName:
                                type: string
                              divisor:
                                nullable: true
                                x-kubernetes-int-or-string: true
                              resource:
                                type: string
                            required:
                            - resource
                            type: object
                          secretKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - key
                            type: object
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set value or valueFrom, not both
                      rule: "!has(self.valueFrom) || !has(self.value) || self.value == ''"
                required:
                - password
                - username
                type: object
                x-kubernetes-validations:
                - message: >-
                    generatePassword needs the Secret's name and key in
                    password.valueFrom.secretKeyRef
                  rule: "!has(self.generatePassword) || !self.generatePassword || (has(self.password.valueFrom) && has(self.password.valueFrom.secretKeyRef))"
              defaultFsGroup:
                description: >-
                  The pods' fsGroup if the template has none, except on OpenShift, which assigns
                  one and refuses any other.
                format: int64
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              memberUpdateStrategy:
                description: |-
                  Replaces outdated pods in role order, the leader last, in place of updateStrategy. If neither is set and there are
                  roles, it is Serial.
                enum:
                - Serial
                - BestEffortParallel
                - Parallel
                - null
                nullable: true
                type: string
              membershipReconfiguration:
                description: >-
                  The commands that add and remove members. Each runs as a Job, perhaps more than
                  once.
                nullable: true
                properties:
                  logSyncAction:
                    description: Ends when KB_RSM_TARGET_HOST has caught up, after it joined.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  memberJoinAction:
                    description: Adds KB_RSM_TARGET_HOST to the group.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  memberLeaveAction:
                    description: Removes KB_RSM_TARGET_HOST from the group.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  promoteAction:
                    description: Makes KB_RSM_TARGET_HOST a voter, after it caught up.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                  switchoverAction:
                    description: >-
                      Moves leadership to KB_RSM_TARGET_HOST, before the leader is removed, updated
                      or evicted.
                    nullable: true
                    properties:
                      command:
                        description: The program and its arguments or, for a probe, words of a shell command.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      image:
                        description: |-
                          The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                          template's first container. The three backup actions must have the same.
                        nullable: true
                        type: string
                    required:
                    - command
                    type: object
                type: object
              paused:
                description: >-
                  While true, nothing is created, updated or started. Role labels still follow
                  the engine.
                type: boolean
              persistentVolumeClaimRetentionPolicy:
                description: When the members' claims are deleted. By default, never.
                nullable: true
                properties:
                  whenDeleted:
                    default: Retain
                    description: For all claims when this resource is deleted.
                    enum:
                    - Retain
                    - Delete
                    type: string
                  whenScaled:
                    default: Retain
                    description: "For a member's claims once it has left the group. With replicas: 0 nobody leaves."
                    enum:
                    - Retain
                    - Delete
                    type: string
                type: object
              podDisruptionBudget:
                description: >-
                  The budget that keeps evictions from costing the quorum. A group of three or
                  more has one by default.
                nullable: true
                properties:
                  enabled:
                    default: true
                    description: Whether the operator makes one.
                    type: boolean
                type: object
              podManagementPolicy:
                description: "As in a StatefulSet: OrderedReady (the default) or Parallel. It cannot be changed."
                nullable: true
                type: string
              replicas:
                default: 1
                description: >-
                  How many members the group should have. 0 stops the group and keeps its
                  membership.
                format: int32
                maximum: 256.0
                minimum: 0.0
                type: integer
              roleProbe:
                description: How each pod finds out its role.
                nullable: true
                properties:
                  builtinHandlerName:
                    description: "A handler built into the agent: etcd or redis. It wins over customHandler."
                    maxLength: 63
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: the built-in handlers are etcd and redis; use customHandler for other engines
                      rule: self in ['', 'etcd', 'redis']
                  customHandler:
                    description: >-
                      Shell commands, run in order, each in its own container. The last one prints
                      the role.
                    items:
                      description: A command, and the image that it runs in.
                      properties:
                        command:
                          description: The program and its arguments or, for a probe, words of a shell command.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        image:
                          description: |-
                            The image. Without one, a membership or backup action borrows another's; the last resort is the image of the
                            template's first container. The three backup actions must have the same.
                          nullable: true
                          type: string
                      required:
                      - command
                      type: object
                    maxItems: 16
                    type: array
                  failureThreshold:
                    default: 3
                    description: How many failed probes in a row cost the pod its role.
                    format: int32
                    minimum: 1.0
                    type: integer
                  initialDelaySeconds:
                    default: 0
                    description: How long after the start the first probe runs.
                    format: int32
                    minimum: 0.0
                    type: integer
                  periodSeconds:
                    default: 2
                    description: The time between probes.
                    format: int32
                    minimum: 1.0
                    type: integer
                  roleUpdateMechanism:
                    default: ReadinessProbeEventUpdate
                    description: |-
                      Who records a change of role as an Event: the kubelet, or the agent, whose account must be allowed to. The Event
                      makes the operator ask the agent.
                    enum:
                    - ReadinessProbeEventUpdate
                    - DirectAPIServerEventUpdate
                    type: string
                  successThreshold:
                    default: 1
                    description: How many readiness checks in a row make the pod Ready.
                    format: int32
                    minimum: 1.0
                    type: integer
                  timeoutSeconds:
                    default: 1
                    description: The readiness check's time limit. The probe gets 80% of it.
                    format: int32
                    minimum: 1.0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set builtinHandlerName or customHandler
                  rule: >-
                    (has(self.builtinHandlerName) && self.builtinHandlerName != '') ||
                    (has(self.customHandler) && size(self.customHandler) > 0)
              roles:
                description: The roles that the engine's members can have. One must be a leader.
                items:
                  description: A role that a member can have.
                  properties:
                    accessMode:
                      default: ReadWrite
                      description: What clients can do with a member in this role.
                      enum:
                      - None
                      - Readonly
                      - ReadWrite
                      type: string
                    canVote:
                      default: true
                      description: Whether a member in this role counts toward quorum.
                      type: boolean
                    isLeader:
                      default: false
                      description: Whether a member in this role leads.
                      type: boolean
                    name:
                      default: leader
                      description: What the probe prints for this role, ignoring case.
                      maxLength: 63
                      minLength: 1
                      type: string
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-validations:
                - message: "one role must have isLeader: true"
                  rule: size(self) == 0 || self.exists(role, role.isLeader)
                - message: role names must differ in more than case
                  rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
              selector:
                description: Selects the pods, and must match the template's labels. It cannot be changed.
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
              service:
                description: The Service that follows the leader. Its name and selector are set for you.
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      creationTimestamp:
                        format: date-time
                        type: string
                      deletionGracePeriodSeconds:
                        format: int64
                        type: integer
                      deletionTimestamp:
                        format: date-time
                        type: string
                      finalizers:
                        items:
                          type: string
                        type: array
                      generateName:
                        type: string
                      generation:
                        format: int64
                        type: integer
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      managedFields:
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      name:
                        type: string
                      namespace:
                        type: string
                      ownerReferences:
                        items:
                          properties:
                            apiVersion:
                              type: string
                            blockOwnerDeletion:
                              type: boolean
                            controller:
                              type: boolean
                            kind:
                              type: string
                            name:
                              type: string
                            uid:
                              type: string
                          required:
                          - apiVersion
                          - kind
                          - uid
                          type: object
                        type: array
                      resourceVersion:
                        type: string
                      selfLink:
                        type: string
                      uid:
                        type: string
                    type: object
                  spec:
                    properties:
                      allocateLoadBalancerNodePorts:
                        type: boolean
                      clusterIP:
                        type: string
                      clusterIPs:
                        items:
                          type: string
                        type: array
                      externalIPs:
                        items:
                          type: string
                        type: array
                      externalName:
                        type: string
                      externalTrafficPolicy:
                        type: string
                      healthCheckNodePort:
                        format: int32
                        type: integer
                      internalTrafficPolicy:
                        type: string
                      ipFamilies:
                        items:
                          type: string
                        type: array
                      ipFamilyPolicy:
                        type: string
                      loadBalancerClass:
                        type: string
                      loadBalancerIP:
                        type: string
                      loadBalancerSourceRanges:
                        items:
                          type: string
                        type: array
                      ports:
                        items:
                          properties:
                            appProtocol:
                              type: string
                            name:
                              type: string
                            nodePort:
                              format: int32
                              type: integer
                            port:
                              format: int32
                              type: integer
                            protocol:
                              type: string
                            targetPort:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        type: array
                      publishNotReadyAddresses:
                        type: boolean
                      selector:
                        additionalProperties:
                          type: string
                        type: object
                      sessionAffinity:
                        type: string
                      sessionAffinityConfig:
                        properties:
                          clientIP:
                            properties:
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                        type: object
                      trafficDistribution:
                        type: string
                      type:
                        type: string
                    type: object
                  status:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: give the Service at least one entry in spec.ports
                  rule: has(self.spec) && has(self.spec.ports) && size(self.spec.ports) > 0
              serviceName:
                description: "Required but unused: the governing Service is always `<name>-headless`."
                type: string
              template:
                description: The template of each member's pod.
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      creationTimestamp:
                        format: date-time
                        type: string
                      deletionGracePeriodSeconds:
                        format: int64
                        type: integer
                      deletionTimestamp:
                        format: date-time
                        type: string
                      finalizers:
                        items:
                          type: string
                        type: array
                      generateName:
                        type: string
                      generation:
                        format: int64
                        type: integer
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      managedFields:
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      name:
                        type: string
                      namespace:
                        type: string
                      ownerReferences:
                        items:
                          properties:
                            apiVersion:
                              type: string
                            blockOwnerDeletion:
                              type: boolean
                            controller:
                              type: boolean
                            kind:
                              type: string
                            name:
                              type: string
                            uid:
                              type: string
                          required:
                          - apiVersion
                          - kind
                          - uid
                          type: object
                        type: array
                      resourceVersion:
                        type: string
                      selfLink:
                        type: string
                      uid:
                        type: string
                    type: object
                  spec:
                    properties:
                      activeDeadlineSeconds:
                        format: int64
                        type: integer
                      affinity:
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
                      automountServiceAccountToken:
                        type: boolean
                      containers:
                        items:
                          properties:
                            args:
                              items:
                                type: string
                              type: array
                            command:
                              items:
                                type: string
                              type: array
                            env:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                      fieldRef:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                      fileKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                      resourceFieldRef:
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            nullable: true
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                      secretKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                    type: object
                                required:
                                - name
                                type: object
                              type: array
                            envFrom:
                              items:
                                properties:
                                  configMapRef:
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                  prefix:
                                    type: string
                                  secretRef:
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                type: object
                              type: array
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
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
                            livenessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              type: string
                            ports:
                              items:
                                properties:
                                  containerPort:
                                    format: int32
                                    type: integer
                                  hostIP:
                                    type: string
                                  hostPort:
                                    format: int32
                                    type: integer
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                required:
                                - containerPort
                                type: object
                              type: array
                            readinessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              items:
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                            resources:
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
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              items:
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          format: int32
                                          type: integer
                                        type: array
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              type: array
                            securityContext:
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
                            startupProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              items:
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              type: array
                            volumeMounts:
                              items:
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              type: array
                            workingDir:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      dnsConfig:
                        properties:
                          nameservers:
                            items:
                              type: string
                            type: array
                          options:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              type: object
                            type: array
                          searches:
                            items:
                              type: string
                            type: array
                        type: object
                      dnsPolicy:
                        type: string
                      enableServiceLinks:
                        type: boolean
                      ephemeralContainers:
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostAliases:
                        items:
                          properties:
                            hostnames:
                              items:
                                type: string
                              type: array
                            ip:
                              type: string
                          required:
                          - ip
                          type: object
                        type: array
                      hostIPC:
                        type: boolean
                      hostNetwork:
                        type: boolean
                      hostPID:
                        type: boolean
                      hostUsers:
                        type: boolean
                      hostname:
                        type: string
                      hostnameOverride:
                        type: string
                      imagePullSecrets:
                        items:
                          properties:
                            name:
                              type: string
                          type: object
                        type: array
                      initContainers:
                        items:
                          properties:
                            args:
                              items:
                                type: string
                              type: array
                            command:
                              items:
                                type: string
                              type: array
                            env:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                  valueFrom:
                                    properties:
                                      configMapKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                      fieldRef:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                      fileKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          volumeName:
                                            type: string
                                        required:
                                        - key
                                        - path
                                        - volumeName
                                        type: object
                                      resourceFieldRef:
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            nullable: true
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                      secretKeyRef:
                                        properties:
                                          key:
                                            type: string
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        required:
                                        - key
                                        type: object
                                    type: object
                                required:
                                - name
                                type: object
                              type: array
                            envFrom:
                              items:
                                properties:
                                  configMapRef:
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                  prefix:
                                    type: string
                                  secretRef:
                                    properties:
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                type: object
                              type: array
                            image:
                              type: string
                            imagePullPolicy:
                              type: string
                            lifecycle:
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
                            livenessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            name:
                              type: string
                            ports:
                              items:
                                properties:
                                  containerPort:
                                    format: int32
                                    type: integer
                                  hostIP:
                                    type: string
                                  hostPort:
                                    format: int32
                                    type: integer
                                  name:
                                    type: string
                                  protocol:
                                    type: string
                                required:
                                - containerPort
                                type: object
                              type: array
                            readinessProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            resizePolicy:
                              items:
                                properties:
                                  resourceName:
                                    type: string
                                  restartPolicy:
                                    type: string
                                required:
                                - resourceName
                                - restartPolicy
                                type: object
                              type: array
                            resources:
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
                            restartPolicy:
                              type: string
                            restartPolicyRules:
                              items:
                                properties:
                                  action:
                                    type: string
                                  exitCodes:
                                    properties:
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          format: int32
                                          type: integer
                                        type: array
                                    required:
                                    - operator
                                    type: object
                                required:
                                - action
                                type: object
                              type: array
                            securityContext:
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
                            startupProbe:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                  type: object
                                failureThreshold:
                                  format: int32
                                  type: integer
                                grpc:
                                  properties:
                                    port:
                                      format: int32
                                      type: integer
                                    service:
                                      type: string
                                  required:
                                  - port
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
                                initialDelaySeconds:
                                  format: int32
                                  type: integer
                                periodSeconds:
                                  format: int32
                                  type: integer
                                successThreshold:
                                  format: int32
                                  type: integer
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                                terminationGracePeriodSeconds:
                                  format: int64
                                  type: integer
                                timeoutSeconds:
                                  format: int32
                                  type: integer
                              type: object
                            stdin:
                              type: boolean
                            stdinOnce:
                              type: boolean
                            terminationMessagePath:
                              type: string
                            terminationMessagePolicy:
                              type: string
                            tty:
                              type: boolean
                            volumeDevices:
                              items:
                                properties:
                                  devicePath:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - devicePath
                                - name
                                type: object
                              type: array
                            volumeMounts:
                              items:
                                properties:
                                  mountPath:
                                    type: string
                                  mountPropagation:
                                    type: string
                                  name:
                                    type: string
                                  readOnly:
                                    type: boolean
                                  recursiveReadOnly:
                                    type: string
                                  subPath:
                                    type: string
                                  subPathExpr:
                                    type: string
                                required:
                                - mountPath
                                - name
                                type: object
                              type: array
                            workingDir:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      nodeName:
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      os:
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                      overhead:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      preemptionPolicy:
                        type: string
                      priority:
                        format: int32
                        type: integer
                      priorityClassName:
                        type: string
                      readinessGates:
                        items:
                          properties:
                            conditionType:
                              type: string
                          required:
                          - conditionType
                          type: object
                        type: array
                      resourceClaims:
                        items:
                          properties:
                            name:
                              type: string
                            resourceClaimName:
                              type: string
                            resourceClaimTemplateName:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      resources:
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
                      restartPolicy:
                        type: string
                      runtimeClassName:
                        type: string
                      schedulerName:
                        type: string
                      schedulingGates:
                        items:
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      securityContext:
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
                      serviceAccount:
                        type: string
                      serviceAccountName:
                        type: string
                      setHostnameAsFQDN:
                        type: boolean
                      shareProcessNamespace:
                        type: boolean
                      subdomain:
                        type: string
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      tolerations:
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
                      volumes:
                        items:
                          properties:
                            awsElasticBlockStore:
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  format: int32
                                  type: integer
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            azureDisk:
                              properties:
                                cachingMode:
                                  type: string
                                diskName:
                                  type: string
                                diskURI:
                                  type: string
                                fsType:
                                  type: string
                                kind:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - diskName
                              - diskURI
                              type: object
                            azureFile:
                              properties:
                                readOnly:
                                  type: boolean
                                secretName:
                                  type: string
                                shareName:
                                  type: string
                              required:
                              - secretName
                              - shareName
                              type: object
                            cephfs:
                              properties:
                                monitors:
                                  items:
                                    type: string
                                  type: array
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretFile:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                user:
                                  type: string
                              required:
                              - monitors
                              type: object
                            cinder:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            configMap:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        format: int32
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              type: object
                            csi:
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                nodePublishSecretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                readOnly:
                                  type: boolean
                                volumeAttributes:
                                  additionalProperties:
                                    type: string
                                  type: object
                              required:
                              - driver
                              type: object
                            downwardAPI:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      fieldRef:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldPath:
                                            type: string
                                        required:
                                        - fieldPath
                                        type: object
                                      mode:
                                        format: int32
                                        type: integer
                                      path:
                                        type: string
                                      resourceFieldRef:
                                        properties:
                                          containerName:
                                            type: string
                                          divisor:
                                            nullable: true
                                            x-kubernetes-int-or-string: true
                                          resource:
                                            type: string
                                        required:
                                        - resource
                                        type: object
                                    required:
                                    - path
                                    type: object
                                  type: array
                              type: object
                            emptyDir:
                              properties:
                                medium:
                                  type: string
                                sizeLimit:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                              type: object
                            ephemeral:
                              properties:
                                volumeClaimTemplate:
                                  properties:
                                    metadata:
                                      properties:
                                        annotations:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        creationTimestamp:
                                          format: date-time
                                          type: string
                                        deletionGracePeriodSeconds:
                                          format: int64
                                          type: integer
                                        deletionTimestamp:
                                          format: date-time
                                          type: string
                                        finalizers:
                                          items:
                                            type: string
                                          type: array
                                        generateName:
                                          type: string
                                        generation:
                                          format: int64
                                          type: integer
                                        labels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        managedFields:
                                          items:
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        ownerReferences:
                                          items:
                                            properties:
                                              apiVersion:
                                                type: string
                                              blockOwnerDeletion:
                                                type: boolean
                                              controller:
                                                type: boolean
                                              kind:
                                                type: string
                                              name:
                                                type: string
                                              uid:
                                                type: string
                                            required:
                                            - apiVersion
                                            - kind
                                            - uid
                                            type: object
                                          type: array
                                        resourceVersion:
                                          type: string
                                        selfLink:
                                          type: string
                                        uid:
                                          type: string
                                      type: object
                                    spec:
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
                                  required:
                                  - spec
                                  type: object
                              type: object
                            fc:
                              properties:
                                fsType:
                                  type: string
                                lun:
                                  format: int32
                                  type: integer
                                readOnly:
                                  type: boolean
                                targetWWNs:
                                  items:
                                    type: string
                                  type: array
                                wwids:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            flexVolume:
                              properties:
                                driver:
                                  type: string
                                fsType:
                                  type: string
                                options:
                                  additionalProperties:
                                    type: string
                                  type: object
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                              required:
                              - driver
                              type: object
                            flocker:
                              properties:
                                datasetName:
                                  type: string
                                datasetUUID:
                                  type: string
                              type: object
                            gcePersistentDisk:
                              properties:
                                fsType:
                                  type: string
                                partition:
                                  format: int32
                                  type: integer
                                pdName:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - pdName
                              type: object
                            gitRepo:
                              properties:
                                directory:
                                  type: string
                                repository:
                                  type: string
                                revision:
                                  type: string
                              required:
                              - repository
                              type: object
                            glusterfs:
                              properties:
                                endpoints:
                                  type: string
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - endpoints
                              - path
                              type: object
                            hostPath:
                              properties:
                                path:
                                  type: string
                                type:
                                  type: string
                              required:
                              - path
                              type: object
                            image:
                              properties:
                                pullPolicy:
                                  type: string
                                reference:
                                  type: string
                              type: object
                            iscsi:
                              properties:
                                chapAuthDiscovery:
                                  type: boolean
                                chapAuthSession:
                                  type: boolean
                                fsType:
                                  type: string
                                initiatorName:
                                  type: string
                                iqn:
                                  type: string
                                iscsiInterface:
                                  type: string
                                lun:
                                  format: int32
                                  type: integer
                                portals:
                                  items:
                                    type: string
                                  type: array
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                targetPortal:
                                  type: string
                              required:
                              - iqn
                              - lun
                              - targetPortal
                              type: object
                            name:
                              type: string
                            nfs:
                              properties:
                                path:
                                  type: string
                                readOnly:
                                  type: boolean
                                server:
                                  type: string
                              required:
                              - path
                              - server
                              type: object
                            persistentVolumeClaim:
                              properties:
                                claimName:
                                  type: string
                                readOnly:
                                  type: boolean
                              required:
                              - claimName
                              type: object
                            photonPersistentDisk:
                              properties:
                                fsType:
                                  type: string
                                pdID:
                                  type: string
                              required:
                              - pdID
                              type: object
                            portworxVolume:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                volumeID:
                                  type: string
                              required:
                              - volumeID
                              type: object
                            projected:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                sources:
                                  items:
                                    properties:
                                      clusterTrustBundle:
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
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                          path:
                                            type: string
                                          signerName:
                                            type: string
                                        required:
                                        - path
                                        type: object
                                      configMap:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                      downwardAPI:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                fieldRef:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldPath:
                                                      type: string
                                                  required:
                                                  - fieldPath
                                                  type: object
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                                resourceFieldRef:
                                                  properties:
                                                    containerName:
                                                      type: string
                                                    divisor:
                                                      nullable: true
                                                      x-kubernetes-int-or-string: true
                                                    resource:
                                                      type: string
                                                  required:
                                                  - resource
                                                  type: object
                                              required:
                                              - path
                                              type: object
                                            type: array
                                        type: object
                                      podCertificate:
                                        properties:
                                          certificateChainPath:
                                            type: string
                                          credentialBundlePath:
                                            type: string
                                          keyPath:
                                            type: string
                                          keyType:
                                            type: string
                                          maxExpirationSeconds:
                                            format: int32
                                            type: integer
                                          signerName:
                                            type: string
                                        required:
                                        - keyType
                                        - signerName
                                        type: object
                                      secret:
                                        properties:
                                          items:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                mode:
                                                  format: int32
                                                  type: integer
                                                path:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              type: object
                                            type: array
                                          name:
                                            type: string
                                          optional:
                                            type: boolean
                                        type: object
                                      serviceAccountToken:
                                        properties:
                                          audience:
                                            type: string
                                          expirationSeconds:
                                            format: int64
                                            type: integer
                                          path:
                                            type: string
                                        required:
                                        - path
                                        type: object
                                    type: object
                                  type: array
                              type: object
                            quobyte:
                              properties:
                                group:
                                  type: string
                                readOnly:
                                  type: boolean
                                registry:
                                  type: string
                                tenant:
                                  type: string
                                user:
                                  type: string
                                volume:
                                  type: string
                              required:
                              - registry
                              - volume
                              type: object
                            rbd:
                              properties:
                                fsType:
                                  type: string
                                image:
                                  type: string
                                keyring:
                                  type: string
                                monitors:
                                  items:
                                    type: string
                                  type: array
                                pool:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                user:
                                  type: string
                              required:
                              - image
                              - monitors
                              type: object
                            scaleIO:
                              properties:
                                fsType:
                                  type: string
                                gateway:
                                  type: string
                                protectionDomain:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                sslEnabled:
                                  type: boolean
                                storageMode:
                                  type: string
                                storagePool:
                                  type: string
                                system:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - gateway
                              - secretRef
                              - system
                              type: object
                            secret:
                              properties:
                                defaultMode:
                                  format: int32
                                  type: integer
                                items:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      mode:
                                        format: int32
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                optional:
                                  type: boolean
                                secretName:
                                  type: string
                              type: object
                            storageos:
                              properties:
                                fsType:
                                  type: string
                                readOnly:
                                  type: boolean
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                volumeName:
                                  type: string
                                volumeNamespace:
                                  type: string
                              type: object
                            vsphereVolume:
                              properties:
                                fsType:
                                  type: string
                                storagePolicyID:
                                  type: string
                                storagePolicyName:
                                  type: string
                                volumePath:
                                  type: string
                              required:
                              - volumePath
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                    required:
                    - containers
                    type: object
                type: object
              updateStrategy:
                description: As in a StatefulSet. Ignored when memberUpdateStrategy is set.
                properties:
                  rollingUpdate:
                    properties:
                      maxUnavailable:
                        nullable: true
                        x-kubernetes-int-or-string: true
                      partition:
                        format: int32
                        type: integer
                    type: object
                  type:
                    type: string
                type: object
              volumeClaimTemplates:
                description: >-
                  As in a StatefulSet. Only their labels and annotations can be changed, and
                  those are copied to the PVCs.
                items:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        creationTimestamp:
                          format: date-time
                          type: string
                        deletionGracePeriodSeconds:
                          format: int64
                          type: integer
                        deletionTimestamp:
                          format: date-time
                          type: string
                        finalizers:
                          items:
                            type: string
                          type: array
                        generateName:
                          type: string
                        generation:
                          format: int64
                          type: integer
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        managedFields:
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        name:
                          type: string
                        namespace:
                          type: string
                        ownerReferences:
                          items:
                            properties:
                              apiVersion:
                                type: string
                              blockOwnerDeletion:
                                type: boolean
                              controller:
                                type: boolean
                              kind:
                                type: string
                              name:
                                type: string
                              uid:
                                type: string
                            required:
                            - apiVersion
                            - kind
                            - uid
                            type: object
                          type: array
                        resourceVersion:
                          type: string
                        selfLink:
                          type: string
                        uid:
                          type: string
                      type: object
                    spec:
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
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
            required:
            - selector
            - serviceName
            - template
            type: object
          status:
            default:
              initReplicas: 0
              observedGeneration: -1
              replicas: 0
            description: The observed state of a replicated state machine.
            nullable: true
            properties:
              availableReplicas:
                description: How many pods are available.
                format: int32
                nullable: true
                type: integer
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
              collisionCount:
                description: The StatefulSet's count of revision hash collisions.
                format: int32
                nullable: true
                type: integer
              conditions:
                description: Ready, Available, Progressing, Degraded, Redundant and BackupHealthy.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentGeneration:
                description: The generation of the spec that the StatefulSet was made from.
                format: int64
                nullable: true
                type: integer
              currentReplicas:
                description: How many pods are of currentRevision.
                format: int32
                nullable: true
                type: integer
              currentRevision:
                description: The StatefulSet's current revision.
                nullable: true
                type: string
              initReplicas:
                description: How many pods found the group by themselves, with no join.
                format: int32
                type: integer
              members:
                description: Each pod's role, state and node, and what is wrong with it.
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
              membersStatus:
                description: The pods that are Ready and have a role, the leader first.
                items:
                  description: A pod and its role.
                  properties:
                    podName:
                      default: Unknown
                      description: The pod's name.
                      type: string
                    role:
                      description: The entry of spec.roles that it is labelled with.
                      properties:
                        accessMode:
                          default: ReadWrite
                          description: What clients can do with a member in this role.
                          enum:
                          - None
                          - Readonly
                          - ReadWrite
                          type: string
                        canVote:
                          default: true
                          description: Whether a member in this role counts toward quorum.
                          type: boolean
                        isLeader:
                          default: false
                          description: Whether a member in this role leads.
                          type: boolean
                        name:
                          default: leader
                          description: What the probe prints for this role, ignoring case.
                          maxLength: 63
                          minLength: 1
                          type: string
                      type: object
                  required:
                  - role
                  type: object
                type: array
              membership:
                description: Which pods belong to the group, and the change in progress.
                nullable: true
                properties:
                  claims:
                    additionalProperties:
                      type: string
                    description: The UIDs of the PVCs that the members have worked with, by name.
                    type: object
                  claimsToDelete:
                    description: Members that have left, and whose claims are still to be deleted.
                    items:
                      format: int32
                      type: integer
                    type: array
                  givenUpPodUid:
                    description: >-
                      The pod that left the group in the last replacement. Only a later pod of its
                      name may join.
                    nullable: true
                    type: string
                  interrupted:
                    description: The changes that were set aside for a more urgent one.
                    items:
                      description: One member's join or leave, or a switchover.
                      properties:
                        attempt:
                          description: Which try of the step this is, from 1.
                          format: int32
                          type: integer
                        committed:
                          description: >-
                            Whether the engine's membership may already have changed, so that turning back
                            needs the opposite actions.
                          type: boolean
                        failed:
                          description: Whether this attempt has failed.
                          type: boolean
                        failure:
                          description: How it failed, with the end of its log.
                          nullable: true
                          type: string
                        generation:
                          description: The generation of the spec when the operation was started or last retried.
                          format: int64
                          type: integer
                        jobName:
                          description: The Job of this attempt, named here before it is created.
                          nullable: true
                          type: string
                        ordinal:
                          description: The member's ordinal.
                          format: int32
                          type: integer
                        purpose:
                          description: What is happening to the member.
                          enum:
                          - Join
                          - Leave
                          - Update
                          - Switchover
                          type: string
                        stalePodUid:
                          description: The pod that had left the group, and must be replaced before the join.
                          nullable: true
                          type: string
                        step:
                          description: >-
                            The action that is due or running. Absent when a join only waits for the member
                            to report its role.
                          enum:
                          - member-join
                          - log-sync
                          - promote
                          - switchover
                          - member-leave
                          - null
                          nullable: true
                          type: string
                      required:
                      - attempt
                      - generation
                      - ordinal
                      - purpose
                      type: object
                    type: array
                  left:
                    description: >-
                      Ordinals below members that left out of turn, because they were down or are
                      being replaced.
                    items:
                      format: int32
                      type: integer
                    type: array
                  members:
                    description: The pods with a lower ordinal than this have joined, except those in left.
                    format: int32
                    type: integer
                  operation:
                    description: The change in progress.
                    nullable: true
                    properties:
                      attempt:
                        description: Which try of the step this is, from 1.
                        format: int32
                        type: integer
                      committed:
                        description: >-
                          Whether the engine's membership may already have changed, so that turning back
                          needs the opposite actions.
                        type: boolean
                      failed:
                        description: Whether this attempt has failed.
                        type: boolean
                      failure:
                        description: How it failed, with the end of its log.
                        nullable: true
                        type: string
                      generation:
                        description: The generation of the spec when the operation was started or last retried.
                        format: int64
                        type: integer
                      jobName:
                        description: The Job of this attempt, named here before it is created.
                        nullable: true
                        type: string
                      ordinal:
                        description: The member's ordinal.
                        format: int32
                        type: integer
                      purpose:
                        description: What is happening to the member.
                        enum:
                        - Join
                        - Leave
                        - Update
                        - Switchover
                        type: string
                      stalePodUid:
                        description: The pod that had left the group, and must be replaced before the join.
                        nullable: true
                        type: string
                      step:
                        description: >-
                          The action that is due or running. Absent when a join only waits for the member
                          to report its role.
                        enum:
                        - member-join
                        - log-sync
                        - promote
                        - switchover
                        - member-leave
                        - null
                        nullable: true
                        type: string
                    required:
                    - attempt
                    - generation
                    - ordinal
                    - purpose
                    type: object
                  started:
                    description: Whether a pod has ever run. From then on initReplicas is fixed.
                    type: boolean
                  switchoverTriedFor:
                    description: The revision whose one best-effort switchover has been tried.
                    nullable: true
                    type: string
                required:
                - members
                type: object
              notes:
                description: What the spec asks for and does not get.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation of the spec that was last processed.
                format: int64
                nullable: true
                type: integer
              readyInitReplicas:
                description: >-
                  How many of those have come up. Initialisation is over when this reaches
                  initReplicas.
                format: int32
                nullable: true
                type: integer
              readyReplicas:
                description: How many pods are Ready.
                format: int32
                nullable: true
                type: integer
              replacement:
                description: The current or last replacement of a member.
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
              replicas:
                description: How many pods exist.
                format: int32
                type: integer
              serving:
                description: How many members serve, of how many.
                nullable: true
                type: string
              switchover:
                description: The last switchover that was no part of scaling, an update or a replacement.
                nullable: true
                properties:
                  cause:
                    description: Why it is made.
                    enum:
                    - Request
                    - Cordon
                    - NotReady
                    - Termination
                    type: string
                  from:
                    description: The pod that led when it began.
                    nullable: true
                    type: string
                  fromUid:
                    description: That pod's UID.
                    nullable: true
                    type: string
                  lastTransitionTime:
                    description: When the phase began.
                    format: date-time
                    type: string
                  message:
                    description: What is happening, or why it was refused or failed.
                    type: string
                  phase:
                    description: How far it has come.
                    enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                    - Refused
                    type: string
                  steppedDown:
                    description: Whether that pod was seen to give up the lead while it was running.
                    type: boolean
                  target:
                    description: The pod that was asked for. Absent for the best candidate.
                    nullable: true
                    type: string
                  to:
                    description: The pod that led when it succeeded.
                    nullable: true
                    type: string
                required:
                - cause
                - lastTransitionTime
                - message
                - phase
                type: object
              updateRevision:
                description: The revision that new pods get.
                nullable: true
                type: string
              updatedReplicas:
                description: How many pods are of updateRevision.
                format: int32
                nullable: true
                type: integer
            required:
            - initReplicas
            - replicas
            type: object
        required:
        - spec
        title: ReplicatedStateMachine
        type: object
        x-kubernetes-validations:
        - message: >-
            metadata.name must be at most 52 lower-case letters, digits or inner dashes,
            and start with a letter, because Services and pods are named after it
          rule: >-
            size(self.metadata.name) <= 52 &&
            self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: replicatedstatemachinebackups.quorate.dev
spec:
  group: quorate.dev
  names:
    kind: ReplicatedStateMachineBackup
    plural: replicatedstatemachinebackups
    shortNames:
    - rsm-backup
    singular: replicatedstatemachinebackup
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
        description: One backup of a ReplicatedStateMachine.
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
        title: ReplicatedStateMachineBackup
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
  name: replicatedstatemachinerestores.quorate.dev
spec:
  group: quorate.dev
  names:
    kind: ReplicatedStateMachineRestore
    plural: replicatedstatemachinerestores
    shortNames:
    - rsm-restore
    singular: replicatedstatemachinerestore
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
        description: >-
          Replaces all the data of a ReplicatedStateMachine with that of a backup, or of
          one of its members.
        properties:
          spec:
            description: Whose data to replace, and with what. It cannot change.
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
              fromPod:
                default: ""
                description: |-
                  A member from whose volume to found the group again, after it has lost its majority. Writes that this member
                  lacks are lost.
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
            - message: give one of backupName, backupSource and fromPod
              rule: "[has(self.backupName) && self.backupName != '', has(self.backupSource), has(self.fromPod) && self.fromPod != ''].exists_one(given, given)"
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
        title: ReplicatedStateMachineRestore
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, because it labels the Jobs
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
