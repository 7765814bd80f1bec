{{- /* Keeps a merge from lending the operator's rights to its author. */}}
{{- if and .Values.svcMerger.enabled .Values.svcMerger.admissionPolicy }}
{{- if semverCompare "<1.30-0" .Capabilities.KubeVersion.Version }}
{{- fail "svcMerger.admissionPolicy needs Kubernetes 1.30; read what values.yaml says of it, and set it to false" }}
{{- end }}
{{- $labels := include "quorate.labels" (dict "root" . "name" "svc-merger") }}
{{- /* Releases that each watch one namespace must not share a cluster-wide name. */}}
{{- $name := list "quorate-svc-merger" .Values.watchNamespace | compact | join "-" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [newproj.controller.proj]
        apiVersions: ["*"]
        resources: [svcmergerobjs]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Finalizers and labels ask for nothing new, and the operator and the garbage collector must be able to write them.
    - name: spec-is-new
      expression: request.operation == 'CREATE' || object.spec != oldObject.spec
  # The cost limit of an expression allows two checks, so these are for the whole namespace and not for each source.
  validations:
    {{- range list "get" "create" }}
    - expression: authorizer.group('').resource('services').namespace(request.namespace).check('{{ . }}').allowed()
      reason: Forbidden
      message: a merge needs the right to {{ . }} services in its namespace
    {{- end }}
    - expression: >-
        object.spec.sources != 'Delete' ||
        authorizer.group('').resource('services').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      message: "spec.sources: Delete needs the right to delete services in this namespace; set it to Keep"
    - expression: >-
        object.spec.sources != 'Alias' ||
        authorizer.group('').resource('services').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.sources: Alias needs the right to patch services in this namespace; set it to Keep"
    {{- range list "deployments" "statefulsets" "daemonsets" }}
    - expression: >-
        object.spec.strategy == 'EndpointSlices' ||
        authorizer.group('apps').resource('{{ . }}').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: "spec.strategy: PodLabels needs the right to patch {{ . }} in this namespace; use EndpointSlices"
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  {{- with .Values.watchNamespace }}
  matchResources:
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: {{ quote . }} }
  {{- end }}
{{- end }}
