# Only a version that has passed the workflow's stored suite can be put to a person for publishing.
policy:
  rules:
    - name: tested only
      deny:
        tests: [failed, notRun, noSuite]
      reason: run the suite with n8n_manage_tests first
