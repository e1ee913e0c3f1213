# Crawls a lake in shards and merges them. NOT RUN ON A CLUSTER: it was only checked against the Kubernetes 1.33 schema.
#
# Set the image, the service account (it needs the buckets) and the ConfigMap. Then, for each run:
#   kubectl delete job delta-lineage-crawl delta-lineage-merge --ignore-not-found
#   kubectl apply -f indexed-job.yaml
#   kubectl wait job/delta-lineage-crawl --for=condition=Complete --timeout=2h &&
#     kubectl patch job/delta-lineage-merge --patch '{"spec": {"suspend": false}}'
apiVersion: v1
kind: ConfigMap
metadata:
  name: delta-lineage
data:
  ROOT: s3://acme-lake
  SHARDS: "8" # the same as `completions` below
  SHARD_FOLDER: s3://acme-ops/shards
  DELTA_LINEAGE_DB: s3://acme-ops/lineage.duckdb
  DELTA_LINEAGE_CACHE: /tmp/cache
  AWS_REGION: us-east-1
---
apiVersion: batch/v1
kind: Job
metadata:
  name: delta-lineage-crawl
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      # Wrong usage: another attempt would fail alike.
      - action: FailJob
        onExitCodes: { containerName: crawl, operator: In, values: [2] }
      # An evicted crawl keeps what it has read, and the next pod carries on.
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: delta-lineage
      terminationGracePeriodSeconds: 120
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      volumes: [{ name: tmp, emptyDir: {} }]
      containers:
        - name: crawl
          image: YOUR_REGISTRY/delta-lineage
          # Exit 3 means done, with problems that the merged registry lists. A Job takes only 0 for success.
          command:
            - bash
            - -c
            - |
              delta-lineage crawl "$ROOT" --shard "$JOB_COMPLETION_INDEX/$SHARDS" \
                --db "$SHARD_FOLDER/shard-$JOB_COMPLETION_INDEX.duckdb" &
              crawl=$!
              trap 'kill -TERM "$crawl"; wait "$crawl"; exit 143' TERM
              wait "$crawl"
              code=$?
              if [ "$code" = 3 ]; then exit 0; else exit "$code"; fi
          envFrom: [{ configMapRef: { name: delta-lineage } }]
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: delta-lineage-merge
spec:
  suspend: true # until every shard is done
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: delta-lineage
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      volumes: [{ name: tmp, emptyDir: {} }]
      containers:
        - name: merge
          image: YOUR_REGISTRY/delta-lineage
          command:
            - bash
            - -c
            - |
              shards=()
              for ((index = 0; index < SHARDS; index++)); do shards+=("$SHARD_FOLDER/shard-$index.duckdb"); done
              exec delta-lineage merge "${shards[@]}"
          envFrom: [{ configMapRef: { name: delta-lineage } }]
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true }
