apiVersion: v1
kind: Secret
metadata: {name: s3}
stringData: {AWS_ACCESS_KEY_ID: tester, AWS_SECRET_ACCESS_KEY: the-secret-of-the-tester}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {key: first}
