# Tests four nodes and the network between them. The verdict is in the log of the pod with index 0.
# For an all-reduce too, put gpu-doctor into the job's own image and add --try-programs.
apiVersion: v1
kind: Service
metadata:
  name: gpu-doctor-network
spec:
  # This gives each pod a name in DNS, from the moment that it has an address.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: gpu-doctor-network }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: gpu-doctor-network
spec:
  completionMode: Indexed
  # Change both, and WORLD_SIZE below, together.
  completions: 4
  parallelism: 4
  # Otherwise the first pod to fail would end the others, before they had said why. It needs Kubernetes 1.29.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 900
  template:
    metadata:
      labels: { app: gpu-doctor-network }
    spec:
      subdomain: gpu-doctor-network
      restartPolicy: Never
      runtimeClassName: nvidia
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: gpu-doctor-network }
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: network
          image: registry.example.com/gpu-doctor:0.2.0
          # The pods have half of this time to be scheduled and to pull the image.
          command: [/opt/gpu-doctor/gpu-doctor, network, --timeout=10m]
          env:
            - { name: WORLD_SIZE, value: '4' }
            - { name: MASTER_ADDR, value: gpu-doctor-network-0.gpu-doctor-network }
            - name: NODE_NAME
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
            # Only this Job's pods are listened to.
            - name: GPU_DOCTOR_SECRET
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']" } }
          resources:
            limits: { nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
