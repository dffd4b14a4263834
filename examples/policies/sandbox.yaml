# For a throw-away n8n that holds no real credential: nothing asks, shell commands included.
policy:
  rules:
    - name: sandbox
      allow: {}
