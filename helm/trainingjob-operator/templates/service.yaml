# Covers every replica, because a follower forwards reports to the leader.
apiVersion: v1
kind: Service
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "operator.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
    - {name: reports, port: 8081, targetPort: reports}
