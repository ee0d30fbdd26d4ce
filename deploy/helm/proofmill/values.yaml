image:
  # Where you pushed the images of deploy/Dockerfile, tagged VERSION-cpu and VERSION-cuda.
  repository: proofmill
  # The chart's appVersion by default.
  version: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Every worker must see the same store, so give one of these.
store:
  # s3://BUCKET/PREFIX
  url: ""
  # A ReadWriteMany volume.
  existingClaim: ""

credentials:
  # A Secret with the files that `proofmill credentials` makes: ca.crt, tls.crt, tls.key, tokens and cluster-token.
  # Without one, the chart makes its own at the first install, and keeps it.
  existingSecret: ""
  # More names and addresses for the certificate that the chart makes.
  hosts: []
  addresses: []
  # In place of any of those files, such as {tokens: "aws-sm:proofmill/tokens"}.
  references: {}
  # Whether clients must show a certificate of ca.crt's authority. Schedulers always must, to workers.
  mutualTls: false
  # The name in the workers' certificate. By default, that of their Service.
  workerName: ""

serviceAccount:
  # For IRSA: {eks.amazonaws.com/role-arn: "arn:aws:iam::ACCOUNT:role/proofmill"}. See deploy/iam-policy.json.
  annotations: {}

# Variables for every pod: PROOFMILL_* settings, AWS_DEFAULT_REGION, and so on.
env: {}

# How long a pod that is told to stop may take to finish its calls. It is killed 20 seconds after that.
drainSeconds: 100

scheduler:
  replicas: 2
  # How long a scheduler goes on serving before it drains, so that Services and load balancers can drop it first.
  preStopSeconds: 10
  service:
    type: ClusterIP
    port: 50051
    annotations: {}
  # The HTTP and JSON API, with the TLS and tokens of gRPC.
  http:
    enabled: false
    port: 443
    # Those whose web pages may call it, such as https://app.example.com.
    origins: []
  env: {}
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 4Gi }
  nodeSelector: {}
  tolerations: []

# What every pool has, unless it says otherwise. A pod has one GPU.
workerDefaults:
  replicas: 1
  # cuda, opencl or cpu. cuda needs NVIDIA's driver 580 or later on the node.
  backend: cuda
  # A whole image reference, in place of the one above. VERSION-cuda has only NVIDIA's OpenCL, so other cards need this.
  image: ""
  # `nvidia` where that is not the nodes' default runtime, as on k3s.
  runtimeClassName: ""
  pin: []
  env: {}
  resources:
    requests: { cpu: "4", memory: 24Gi }
    limits: { memory: 24Gi }
  gpuResource: nvidia.com/gpu
  nodeSelector: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
  maxUnavailable: 1
  # For compiled kernels and copies of artifacts. A ReadWriteMany claim saves new pods the compiling.
  cacheVolume:
    emptyDir: { sizeLimit: 40Gi }
  # Needs KEDA, and autoscaling.prometheusUrl.
  autoscaling:
    enabled: false
    minReplicas: 0
    maxReplicas: 8
    # One more worker is added for each so many seconds of queued work.
    queueSeconds: 2
    # Workers are also added until their devices are busy for at most this share of the time.
    busyShare: 0.7
    # How long work must have been queued to wake this pool from zero. By default, that is 0 for the first
    # autoscaled pool by name, and 300 more for each next one.
    wakeSeconds: null

# By name. Set `default: null` to drop this one. An example of another:
#   spot:
#     nodeSelector: {karpenter.sh/capacity-type: spot}
#     autoscaling: {enabled: true}
pools:
  default: {}

autoscaling:
  prometheusUrl: ""

networkPolicy:
  enabled: true
  # Peers that may call the schedulers and send bulk data to the workers, and peers that may scrape. Empty means any.
  clients: []
  scrapers: []

# The first two need the Prometheus Operator, and the last a Grafana that watches ConfigMaps.
monitoring:
  serviceMonitor: false
  prometheusRule: false
  dashboards: false
  labels: {}
