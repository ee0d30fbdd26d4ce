{{- $name := include "proofmill.name" . }}
{{- $own := .Values.scheduler }}
{{- $secrets := dict "TOKENS" "tokens" "TLS_CA" "ca.crt" }}
{{- if .Values.credentials.mutualTls }}{{ $_ := set $secrets "TLS_CLIENT_CA" "ca.crt" }}{{ end }}
{{- $workers := include "proofmill.workersHost" . }}
{{- $settings := dict "PROOFMILL_WORKER_ADDRESSES" (printf "%s:50051" $workers) }}
{{- $_ := set $settings "PROOFMILL_TLS_SERVER_NAME" (.Values.credentials.workerName | default $workers) }}
{{- $_ := merge $settings (dict "PROOFMILL_CALL_PORT" "50050" "PROOFMILL_FRONTENDS" "2") }}
{{- $http := $own.http | default dict }}
{{- if $http.enabled }}
{{- $_ := merge $settings (dict "PROOFMILL_HTTP" "0.0.0.0:8443" "PROOFMILL_HTTP_ORIGINS" (join "," $http.origins)) }}
{{- end }}
{{- $volumes := dict }}
{{- if eq (get (merge (dict) $own.env .Values.env) "PROOFMILL_FALLBACK") "cpu" }}
{{- $storage := include "proofmill.storage" (dict "root" . "cache" .Values.workerDefaults.cacheVolume) | fromJson }}
{{- $volumes = $storage.volumes }}
{{- $_ := set $settings "PROOFMILL_STORE" $storage.store }}
{{- /* Clients reach this pod through the Service, which could not lead them to the same pod again. */}}
{{- $_ := set $settings "PROOFMILL_TRANSFER_LISTEN" "none" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-scheduler
  labels: {{- include "proofmill.labels" . | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "proofmill.selector" . | nindent 6 }}
      app.kubernetes.io/component: scheduler
  template:
    metadata:
      labels:
        {{- include "proofmill.labels" . | nindent 8 }}
        app.kubernetes.io/component: scheduler
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "proofmill.selector" . | nindent 14 }}
              app.kubernetes.io/component: scheduler
      {{- $pod := dict "root" . "role" "scheduler" "target" "cpu" "own" $own "resources" $own.resources }}
      {{- $_ := set $pod "preStopSeconds" (dig "preStopSeconds" 10 $own) }}
      {{- include "proofmill.pod" (merge $pod (dict "settings" $settings "secrets" $secrets "volumes" $volumes)) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "proofmill.labels" . | nindent 4 }}
  annotations: {{ toJson $own.service.annotations }}
spec:
  type: {{ $own.service.type }}
  selector:
    {{- include "proofmill.selector" . | nindent 4 }}
    app.kubernetes.io/component: scheduler
  ports:
    - { name: grpc, port: {{ $own.service.port }}, targetPort: grpc }
    - { name: calls, port: 50050, targetPort: calls } # clients look for it under the pod's own number
    {{- if $http.enabled }}
    - { name: https, port: {{ $http.port | default 443 }}, targetPort: https }
    {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-scheduler
  labels: {{- include "proofmill.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "proofmill.selector" . | nindent 6 }}
      app.kubernetes.io/component: scheduler
