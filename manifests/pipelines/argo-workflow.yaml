# A TrainingJob as a step of Argo Workflows. The next step gets the path of its last checkpoint.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: train-
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - - {name: train, template: train}
        - - name: publish
            template: publish
            arguments:
              parameters: [{name: checkpoint, value: "{{steps.train.outputs.parameters.checkpoint}}"}]
    - name: train
      resource:
        action: create
        setOwnerReference: true
        successCondition: status.phase == Succeeded
        failureCondition: status.phase == Failed
        manifest: |
          apiVersion: trainingjob.dev/v1
          kind: TrainingJob
          metadata:
            generateName: resnet-
          spec:
            framework: PyTorch
            roles: {worker: {replicas: 2, gpus: 1}}
            checkpoint: {claimName: data}
            template:
              spec:
                containers:
                  - {name: train, image: my/pytorch, command: [torchrun, train.py]}
      outputs:
        parameters:
          - {name: checkpoint, valueFrom: {jsonPath: "{.status.checkpoint.path}"}}
    - name: publish
      inputs:
        parameters: [{name: checkpoint}]
      container: {image: busybox, command: [echo, "{{inputs.parameters.checkpoint}}"]}
