# kube-apiserver is a static pod, and no container can read its neighbour's stderr. So this runs beside it on the node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klogtrace
  labels:
    app.kubernetes.io/name: klogtrace
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klogtrace
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klogtrace
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: node-role.kubernetes.io/control-plane, operator: Exists }
      tolerations:
        - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        # /var/log/pods is root:root 0750, and containerd's files in it are 0640.
        runAsGroup: 0
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # The kubelet creates a hostPath that only root may write to. Its owner needs no capability to open it to group 0.
        - name: prepare-state
          image: klogtrace
          command: [install, -d, -m, "0770", /state/follow]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            limits: { cpu: 100m, memory: 32Mi }
          volumeMounts:
            - { name: state, mountPath: /state }
        # A native sidecar (Kubernetes 1.29+): it starts before klogtrace and stops after it.
        - name: collector
          image: otel/opentelemetry-collector-contrib:0.165.0
          restartPolicy: Always
          args: [--config=/etc/otelcol/otel-collector.yaml]
          envFrom:
            - configMapRef: { name: klogtrace-settings }
          env:
            - { name: HEALTH_ADDRESS, value: ":13133" }
            - { name: METRICS_LEVEL, value: basic }
            - { name: METRICS_HOST, value: 0.0.0.0 }
            - { name: GOMEMLIMIT, value: 160MiB }
          ports:
            - { name: collector, containerPort: 13133 }
            - { name: otel-metrics, containerPort: 8888 }
          startupProbe:
            httpGet: { port: collector }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { port: collector }
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { cpu: 500m, memory: 256Mi }
          volumeMounts:
            - { name: collector-config, mountPath: /etc/otelcol, readOnly: true }
      containers:
        - name: klogtrace
          image: klogtrace
          args:
            - follow
            - /var/log/pods/kube-system_kube-apiserver-*
            - /var/log/pods/kube-system_etcd-*
            - /var/log/pods/kube-system_kube-scheduler-*
            - /var/log/pods/kube-system_kube-controller-manager-*
            - --incidents
            - --state-dir=/state/follow
            - --endpoint=http://127.0.0.1:4318
            - --listen=:9464
            - --resource=k8s.cluster.name=$(CLUSTER_NAME)
            - --resource=k8s.node.name=$(NODE_NAME)
          envFrom:
            - configMapRef: { name: klogtrace-settings }
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          ports:
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 10m, memory: 100Mi }
            limits: { cpu: 500m, memory: 256Mi }
          volumeMounts:
            - { name: logs, mountPath: /var/log/pods, readOnly: true }
            - { name: state, mountPath: /state }
      volumes:
        - name: logs
          hostPath: { path: /var/log/pods, type: Directory }
        - name: state
          hostPath: { path: /var/lib/klogtrace, type: DirectoryOrCreate }
        - name: collector-config
          configMap: { name: klogtrace-collector }
