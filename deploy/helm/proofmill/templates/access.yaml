{{- $name := include "proofmill.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "proofmill.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}

{{- if not .Values.credentials.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "proofmill.secretName" . }}
  labels: {{- include "proofmill.labels" . | nindent 4 }}
{{- with lookup "v1" "Secret" .Release.Namespace (include "proofmill.secretName" .) }}
data: {{ toJson .data }}
{{- else }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $hosts := list "localhost" $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service) }}
{{- $hosts = concat $hosts (list (include "proofmill.workersHost" .)) .Values.credentials.hosts }}
{{- $authority := genCA (printf "%s authority" $name) 365 }}
{{- $certificate := genSignedCert $name (append .Values.credentials.addresses "127.0.0.1") $hosts 365 $authority }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  tokens: {{ randAlphaNum 48 | b64enc }}
  cluster-token: {{ randAlphaNum 48 | b64enc }}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- range $role := list "scheduler" "worker" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-{{ $role }}
  labels: {{- include "proofmill.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "proofmill.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 50051
        {{- if eq $role "scheduler" }}
        - port: 50050
        {{- if dig "http" "enabled" false $.Values.scheduler }}
        - port: 8443
        {{- end }}
        {{- end }}
      {{- if eq $role "worker" }}
      from:
        - podSelector:
            matchLabels:
              {{- include "proofmill.selector" $ | nindent 14 }}
              app.kubernetes.io/component: scheduler
    - ports: [{ port: 50052 }] # for clients' bulk data
      {{- end }}
      from: {{ toJson $.Values.networkPolicy.clients }}
    - ports: [{ port: 9464 }]
      from: {{ toJson $.Values.networkPolicy.scrapers }}
    - ports: [{ port: 8080 }]
{{- end }}
{{- end }}
