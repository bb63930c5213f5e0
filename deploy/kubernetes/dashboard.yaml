apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamproc-dashboard
spec:
  replicas: 1
  strategy: { type: Recreate } # one pod at a time has the archive's volume
  selector:
    matchLabels: { app.kubernetes.io/component: streamproc-dashboard }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: streamproc
        app.kubernetes.io/component: streamproc-dashboard
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service named streamproc would set STREAMPROC_PORT to its own URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: streamproc
          image: streamproc
          args: [dashboard, --state, /home/streamproc/state]
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: "1", memory: 2Gi }
          livenessProbe:
            httpGet: { path: /livez, port: http }
            initialDelaySeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          envFrom:
            - configMapRef: { name: streamproc }
            - secretRef: { name: streamproc }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: archive, mountPath: /home/streamproc/state }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
        - name: archive
          persistentVolumeClaim: { claimName: streamproc-archive }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: streamproc-archive
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 12Gi } # the archive's limit of 10,000 MB, and room for its log
---
apiVersion: v1
kind: Service
metadata:
  name: streamproc-dashboard
spec:
  selector: { app.kubernetes.io/component: streamproc-dashboard }
  ports:
    - { name: http, port: 8080, targetPort: http }
