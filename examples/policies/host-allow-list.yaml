# No change may bring in another host, or a way of hiding one.
policy:
  rules:
    - name: known hosts only
      deny:
        action: [create, edit, publish]
        adds:
          hostOutside:
            - api.example.com
            - "*.internal.example.com"
