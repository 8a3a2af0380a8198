{{- if .Values.crds.install }}
{{- /*
YAML reads 1e-3 as a number and yes as true, which a pod refuses. The CRD's schema cannot say so, since a stored job that
broke it could then no longer be updated.
*/}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: texts.trainingjob.dev
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [trainingjob.dev], apiVersions: [v1], resources: [trainingjobs], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: sets-a-template
      expression: >-
        oldObject == null || object.spec.?template != oldObject.spec.?template ||
        (oldObject.spec.suspend && object.spec.roles != oldObject.spec.roles)
  variables:
    - name: holders
      expression: >-
        [[dyn('spec'), dyn(object.spec)]] +
        object.spec.roles.map(role, [dyn('spec.roles.' + role), dyn(object.spec.roles[role])])
    - name: faults
      expression: >-
        variables.holders.filter(each, has(each[1].template)).map(each,
          ['containers', 'initContainers'].filter(kind, type(each[1].template.spec[?kind].orValue(0)) == list).map(kind,
            each[1].template.spec[kind].map(container, (
              ['command', 'args'].filter(key, container[?key].orValue(null) != null &&
                (type(container[key]) != list || container[key].exists(word, type(word) != string))) +
              (type(container.?env.orValue(0)) != list ? [] :
                container.env.filter(variable, !(type(variable.?value.orValue('')) in [dyn(string), dyn(null_type)]))
                  .map(variable, 'env[' + string(variable.?name.orValue('')) + '].value'))
            ).map(field, ' ' + string(each[0]) + '.template.spec.' + kind + '[' + string(container.?name.orValue('')) + '].' + field)
            .join('')).join('')).join('') +
          [['metadata', 'labels'], ['metadata', 'annotations'], ['spec', 'nodeSelector']]
            .filter(path, type(each[1].template[?path[0]][?path[1]].orValue(0)) == map).map(path,
              each[1].template[path[0]][path[1]]
                .filter(key, !(type(each[1].template[path[0]][path[1]][key]) in [dyn(string), dyn(null_type)]))
                .map(key, ' ' + string(each[0]) + '.template.' + path.join('.') + '.' + string(key)).join('')).join('')
        ).join('')
  validations:
    - expression: variables.faults == ''
      messageExpression: >-
        'put numbers such as 1e-3, true and false in quotes, and write a command as a list, in:' + variables.faults
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: texts.trainingjob.dev
spec:
  policyName: texts.trainingjob.dev
  validationActions: [Deny]
{{- end }}
