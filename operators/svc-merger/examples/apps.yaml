# Two versions of a web application, on different ports, each behind its own Service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blue
spec:
  replicas: 2
  selector:
    matchLabels: { app: blue }
  template:
    metadata:
      labels: { app: blue }
    spec:
      containers:
        - name: web
          image: quorate.invalid/web:1
          env:
            - { name: PORT, value: "8080" }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /, port: http }
            periodSeconds: 2
          resources:
            requests: { cpu: 5m, memory: 16Mi }
            limits: { cpu: 500m, memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          # Keeps serving until every node has stopped sending it requests.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
---
apiVersion: v1
kind: Service
metadata:
  name: blue
spec:
  selector: { app: blue }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: green
spec:
  replicas: 2
  selector:
    matchLabels: { app: green }
  template:
    metadata:
      labels: { app: green }
    spec:
      containers:
        - name: web
          image: quorate.invalid/web:1
          env:
            - { name: PORT, value: "9090" }
          ports:
            - { name: http, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /, port: http }
            periodSeconds: 2
          resources:
            requests: { cpu: 5m, memory: 16Mi }
            limits: { cpu: 500m, memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          # Keeps serving until every node has stopped sending it requests.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
---
apiVersion: v1
kind: Service
metadata:
  name: green
spec:
  selector: { app: green }
  ports:
    - { name: http, port: 80, targetPort: http }
