# kubectl apply -k deploy/kubernetes. Set the image and STREAMPROC_KAFKA first: see docs/operations/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, workers.yaml, feed.yaml, dashboard.yaml]
images:
  - name: streamproc
    newName: registry.example.com/streamproc
    newTag: 0.3.0
configMapGenerator:
  - name: streamproc
    literals:
      - STREAMPROC_KAFKA=kafka:9092
      - STREAMPROC_REDIS=redis://streamproc-redis:6379
      - STREAMPROC_TERM=apple,jaguar,python
      - STREAMPROC_HOST=0.0.0.0
      - STREAMPROC_PORT=8080
      - STREAMPROC_JSON_LOGS=true
