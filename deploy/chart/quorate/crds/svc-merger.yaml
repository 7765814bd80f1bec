apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: svcmergerobjs.newproj.controller.proj
spec:
  group: newproj.controller.proj
  names:
    kind: SvcMergerObj
    plural: svcmergerobjs
    singular: svcmergerobj
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.serviceName
      name: Service
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Merged")].status
      name: Merged
      type: string
    - jsonPath: .status.readyEndpoints
      name: Endpoints
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Puts the pods of several Services behind one. On request it deletes those
          Services, and later restores them.
        properties:
          spec:
            description: The Services to merge, and the Service to merge them into.
            properties:
              ports:
                default:
                - name: merged-service-port
                  port: 89
                  protocol: TCP
                description: The ports of the merged Service.
                items:
                  description: A port of the merged Service.
                  properties:
                    appProtocol:
                      description: As in a Service.
                      maxLength: 317
                      nullable: true
                      type: string
                    name:
                      description: The port's name. A source's port of the same name gives the target.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodePort:
                      description: As in a Service. Not with type ClusterIP.
                      format: int32
                      maximum: 65535.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                    port:
                      description: >-
                        The port's number. Failing a name, a source's port of the same number gives the
                        target.
                      format: int32
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    protocol:
                      default: TCP
                      description: Only a source's ports of this protocol count.
                      enum:
                      - TCP
                      - UDP
                      - SCTP
                      type: string
                    targetPort:
                      description: The number or name of the container port, for all sources alike.
                      maxLength: 15
                      maximum: 65535.0
                      minimum: 1.0
                      nullable: true
                      pattern: ^([a-z0-9]+-)*[0-9]*[a-z][a-z0-9]*(-[a-z0-9]+)*$
                      x-kubernetes-int-or-string: true
                  required:
                  - name
                  - port
                  type: object
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: each port needs a name of its own
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
                - message: no two ports may have the same number and protocol
                  rule: self.all(a, self.exists_one(b, a.port == b.port && a.protocol == b.protocol))
              serviceName:
                default: merged-service
                description: The name of the merged Service. It cannot be changed.
                maxLength: 63
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; delete the merge and create a new one
                  rule: self == oldSelf
              services:
                description: "The sources: names of Services in this namespace."
                items:
                  maxLength: 63
                  pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              sources:
                default: Keep
                description: |-
                  Keep leaves the sources as they are. Alias has each of them lead to all the merged pods. Delete removes each once the
                  merged Service serves its pods, and restores it later.
                enum:
                - Delete
                - Keep
                - Alias
                type: string
              strategy:
                default: EndpointSlices
                description: >-
                  EndpointSlices restarts no pod. PodLabels labels the workloads' templates,
                  which rolls them. It cannot be changed.
                enum:
                - EndpointSlices
                - PodLabels
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; delete the merge and create a new one
                  rule: self == oldSelf
              type:
                default: ClusterIP
                description: The type of the merged Service.
                enum:
                - ClusterIP
                - NodePort
                - LoadBalancer
                type: string
            required:
            - services
            type: object
            x-kubernetes-validations:
            - message: serviceName must not be one of services; choose a new name
              rule: "!(self.serviceName in self.services)"
            - message: a nodePort in ports needs type NodePort or LoadBalancer
              rule: self.type != 'ClusterIP' || self.ports.all(port, !has(port.nodePort))
          status:
            default:
              observedGeneration: -1
            description: The observed state of a merge.
            nullable: true
            properties:
              conditions:
                description: Available, Ready, Progressing, Degraded and Merged.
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
              observedGeneration:
                description: The generation of the spec that was last processed.
                format: int64
                nullable: true
                type: integer
              readyEndpoints:
                description: How many pods are ready endpoints of the merged Service.
                format: int32
                nullable: true
                type: integer
              serviceName:
                description: The name of the merged Service.
                nullable: true
                type: string
              sources:
                description: Each listed source, and any other that is still to be restored, by name.
                items:
                  description: What has become of one source.
                  properties:
                    deletingVersion:
                      description: >-
                        The resourceVersion for which its deletion may have been sent. Its snapshot is
                        kept while it has that version.
                      nullable: true
                      type: string
                    name:
                      description: The Service's name.
                      type: string
                    readyEndpoints:
                      default: 0
                      description: How many of its pods are ready endpoints of the merged Service.
                      format: int32
                      type: integer
                    reason:
                      description: Why it is waiting, kept, rejected or not yet restored.
                      enum:
                      - NotFound
                      - ExternalName
                      - Selectorless
                      - AlreadyMerged
                      - PortUnresolved
                      - FamilyMismatch
                      - Headless
                      - ExternalAddress
                      - Owned
                      - NotCovered
                      - Shared
                      - TooLarge
                      - NoReadyPods
                      - PodsNotServed
                      - RestoreFailed
                      - null
                      nullable: true
                      type: string
                    recreated:
                      description: >-
                        Whether somebody made it again after it was merged. It is then never deleted
                        while it stays listed.
                      type: boolean
                    snapshot:
                      description: What it is restored from.
                      nullable: true
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Its annotations.
                          type: object
                        labels:
                          additionalProperties:
                            type: string
                          description: Its labels.
                          type: object
                        spec:
                          description: Its whole spec, including fields that this operator does not know.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        uid:
                          description: Its UID, by which a successor is told from it.
                          type: string
                      required:
                      - spec
                      - uid
                      type: object
                    state:
                      description: Where it stands.
                      enum:
                      - Waiting
                      - Deleted
                      - Kept
                      - Recreated
                      - Rejected
                      - Restoring
                      - Aliased
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
            type: object
        required:
        - spec
        title: SvcMergerObj
        type: object
    served: true
    storage: true
    subresources:
      status: {}
