# Serves the pods of the Service `blue` as the Service `web`. Add `green` to the list, then take `blue` off it.
#
# A listed Service is DELETED once `web` serves its pods, and restored when it leaves the list. `sources: Keep` prevents that.
apiVersion: newproj.controller.proj/v1
kind: SvcMergerObj
metadata:
  name: web
spec:
  serviceName: web
  services: [blue]
  ports:
    - { name: http, port: 80 }
