# Serves the pods of the Service `blue` as the Service `web`. Add `green` to the list, then take `blue` off it.
apiVersion: newproj.controller.proj/v1
kind: SvcMergerObj
metadata:
  name: web
spec:
  serviceName: web
  services: [blue]
  # Each listed Service is deleted once `web` serves its pods, and restored when it leaves the list. Without this line
  # the listed Services stay.
  sources: Delete
  ports:
    - { name: http, port: 80 }
