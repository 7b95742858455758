apiVersion: v2
name: midfill
description: A code-completion gateway for whole teams, with GPU pools that follow the demand
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
annotations:
  licenses: Apache-2.0
