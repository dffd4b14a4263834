# Agents may read workflows tagged prod, and nothing more.
policy:
  rules:
    - name: hands off prod
      deny:
        tag: prod
      reason: the platform team changes these
