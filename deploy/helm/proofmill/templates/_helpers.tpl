{{- define "proofmill.name" -}}
{{ ternary .Release.Name (printf "%s-proofmill" .Release.Name) (contains "proofmill" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "proofmill.selector" -}}
app.kubernetes.io/name: proofmill
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "proofmill.labels" -}}
{{ include "proofmill.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "proofmill.workersHost" -}}
{{ include "proofmill.name" . }}-workers.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "proofmill.secretName" -}}
{{ .Values.credentials.existingSecret | default (printf "%s-credentials" (include "proofmill.name" .)) }}
{{- end }}

{{/*
A pod of either kind. It takes: root, role, target (the image's), own (the role's values), settings (variables),
secrets (setting to file), volumes (name to source), resources and, optionally, preStopSeconds.
A value that 0.1.0 lacked needs its default in the templates too, since `helm upgrade --reuse-values` keeps the old ones.
*/}}
{{- define "proofmill.pod" -}}
{{- $values := .root.Values }}
{{- $env := dict "PROOFMILL_DRAIN_SECONDS" $values.drainSeconds "PROOFMILL_HEALTH" "0.0.0.0:8080" }}
{{- $files := list }}
{{- $secrets := merge (dict "TLS_CERTIFICATE" "tls.crt" "TLS_KEY" "tls.key" "CLUSTER_TOKEN" "cluster-token") .secrets }}
{{- range $setting, $file := $secrets }}
{{- $reference := get $values.credentials.references $file }}
{{- if not $reference }}{{ $files = append $files $file }}{{ end }}
{{- $_ := set $env (printf "PROOFMILL_%s" $setting) ($reference | default (printf "file:/credentials/%s" $file)) }}
{{- end -}}
serviceAccountName: {{ include "proofmill.name" .root }}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: {{ add (.preStopSeconds | default 0) $values.drainSeconds 20 }}
{{- with .own.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson .own.nodeSelector }}
tolerations: {{ toJson .own.tolerations }}
containers:
  - name: {{ .role }}
    {{- $version := $values.image.version | default .root.Chart.AppVersion }}
    image: {{ .own.image | default (printf "%v:%v-%s" $values.image.repository $version .target) | quote }}
    imagePullPolicy: {{ $values.image.pullPolicy }}
    args: [{{ .role }}, --listen, "0.0.0.0:50051", --metrics, "0.0.0.0:9464"]
    env:
      {{- range $name, $value := mergeOverwrite $env .settings $values.env .own.env }}
      - { name: {{ $name | quote }}, value: {{ ternary (toJson $value) $value (kindIs "float64" $value) | quote }} }
      {{- end }}
    ports:
      - { name: grpc, containerPort: 50051 }
      {{- if eq .role "worker" }}
      - { name: transfer, containerPort: 50052 }
      {{- else }}
      - { name: calls, containerPort: 50050 }
      {{- if hasKey .settings "PROOFMILL_HTTP" }}
      - { name: https, containerPort: 8443 }
      {{- end }}
      {{- end }}
      - { name: metrics, containerPort: 9464 }
      - { name: health, containerPort: 8080 }
    startupProbe: # a worker first loads its pinned keys
      { grpc: { port: 8080 }, periodSeconds: 2, failureThreshold: 450 }
    readinessProbe:
      { grpc: { port: 8080 }, periodSeconds: 5, timeoutSeconds: 3 }
    livenessProbe:
      { grpc: { port: 8080 }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
    {{- if hasKey . "preStopSeconds" }}
    lifecycle: # a command, since Kubernetes has a sleep of its own only from 1.30 on
      preStop: { exec: { command: [sleep, {{ int .preStopSeconds | quote }}] } }
    {{- end }}
    resources: {{ toJson .resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      {{- if $files }}
      - { name: credentials, mountPath: /credentials, readOnly: true }
      {{- end }}
      {{- range $name, $_ := .volumes }}
      - { name: {{ $name }}, mountPath: /{{ $name }} }
      {{- end }}
volumes:
  - { name: tmp, emptyDir: {} }
  {{- if $files }}
  - name: credentials
    secret:
      secretName: {{ include "proofmill.secretName" .root }}
      defaultMode: 0440
      items:
        {{- range uniq $files }}
        - { key: {{ . }}, path: {{ . }} }
        {{- end }}
  {{- end }}
  {{- range $name, $source := .volumes }}
  - {{ toJson (merge (dict "name" $name) $source) }}
  {{- end }}
{{- end }}

{{/* Where the store is, and the volumes that a pod with a worker needs, as JSON. It takes root and cache. */}}
{{- define "proofmill.storage" -}}
{{- $store := .root.Values.store }}
{{- if eq (empty $store.url) (empty $store.existingClaim) }}
{{- fail "set one of store.url (s3://BUCKET/PREFIX) and store.existingClaim: every worker must see the same store" }}
{{- end }}
{{- $volumes := dict "cache" (ternary (omit .cache "emptyDir") .cache (gt (len .cache) 1)) }}
{{- if $store.existingClaim }}
{{- $_ := set $volumes "data" (dict "persistentVolumeClaim" (dict "claimName" $store.existingClaim)) }}
{{- end }}
{{- toJson (dict "store" ($store.url | default "/data/store") "volumes" $volumes) }}
{{- end }}
