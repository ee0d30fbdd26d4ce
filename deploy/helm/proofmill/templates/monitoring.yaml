{{- $name := include "proofmill.name" . }}
{{- $labels := merge (include "proofmill.labels" . | fromYaml) .Values.monitoring.labels }}
# Apart from the schedulers' Service, which may face the world.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  labels: {{- include "proofmill.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "proofmill.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }

{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "proofmill.selector" . | nindent 6 }}
  endpoints:
    - { port: metrics, interval: 15s }
{{- end }}

{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboards
  labels: {{ toJson (merge (dict "grafana_dashboard" "1") $labels) }}
data:
  {{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
  proofmill-{{ base $path }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}
