{{- $name := include "proofmill.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-workers
  labels: {{- include "proofmill.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # Schedulers ask each worker themselves. This way all of them know its address before it holds a handle.
  publishNotReadyAddresses: true
  selector:
    {{- include "proofmill.selector" . | nindent 4 }}
    app.kubernetes.io/component: worker
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }

{{- $scaledPools := 0 }}
{{- range $pool, $given := .Values.pools }}
{{- if not (kindIs "invalid" $given) }}
{{- $own := mergeOverwrite (deepCopy $.Values.workerDefaults) $given }}
{{- $storage := include "proofmill.storage" (dict "root" $ "cache" $own.cacheVolume) | fromJson }}
{{- $isGpu := ne $own.backend "cpu" }}
{{- $resources := deepCopy $own.resources }}
{{- if $isGpu }}{{ $resources = merge $resources (dict "limits" (dict $own.gpuResource 1)) }}{{ end }}
{{- $settings := dict "PROOFMILL_BACKEND" $own.backend "PROOFMILL_STORE" $storage.store "PROOFMILL_PIN" (join "," $own.pin) }}
{{- $_ := merge $settings (dict "PROOFMILL_CALL_PORT" "none" "PROOFMILL_FRONTENDS" "2") }}
{{- $_ := set $settings "PROOFMILL_TRANSFER_LISTEN" "0.0.0.0:50052" }}
{{- $_ := set $settings "PROOFMILL_TRANSFER_MUTUAL_TLS" (ternary "false" "true" (empty $.Values.credentials.mutualTls)) }}
{{- if $isGpu }}{{ $_ := set $settings "CUDA_CACHE_PATH" "/cache/nvidia" }}{{ end }}
{{- $selector := printf "%s\napp.kubernetes.io/component: worker\nproofmill/pool: %q" (include "proofmill.selector" $) $pool }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $pool }}-worker
  labels: {{- include "proofmill.labels" $ | nindent 4 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy: # a spare GPU for a surge may not exist
    rollingUpdate: { maxUnavailable: {{ $own.maxUnavailable }}, maxSurge: 0 }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
    spec:
      {{- $pod := dict "root" $ "role" "worker" "target" (ternary "cuda" "cpu" $isGpu) "own" $own "resources" $resources }}
      {{- $more := dict "settings" $settings "secrets" (dict "TLS_CLIENT_CA" "ca.crt") "volumes" $storage.volumes }}
      {{- include "proofmill.pod" (merge $pod $more) | nindent 6 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-{{ $pool }}-worker
  labels: {{- include "proofmill.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $own.maxUnavailable }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- if $own.autoscaling.enabled }}
{{- $wakeSeconds := ternary (mul $scaledPools 300) $own.autoscaling.wakeSeconds (kindIs "invalid" $own.autoscaling.wakeSeconds) }}
{{- $scaledPools = add1 $scaledPools }}
{{- $scaling := dict "root" $ "pool" $pool "queueSeconds" $own.autoscaling.queueSeconds "wakeSeconds" $wakeSeconds }}
{{- $thresholds := dict "queue" $own.autoscaling.queueSeconds "busy" ($own.autoscaling.busyShare | default 0.7) "inUse" 1 }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}-{{ $pool }}-worker
  labels: {{- include "proofmill.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { name: {{ $name }}-{{ $pool }}-worker }
  minReplicaCount: {{ $own.autoscaling.minReplicas }}
  maxReplicaCount: {{ $own.autoscaling.maxReplicas }}
  triggers: # the one that asks for the most workers wins
    {{- range $trigger := list "queue" "busy" "inUse" }}
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs autoscaling.prometheusUrl" $.Values.autoscaling.prometheusUrl | quote }}
        threshold: {{ get $thresholds $trigger | quote }}
        query: |-
          {{- include (printf "proofmill.%sQuery" $trigger) $scaling | nindent 10 }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
