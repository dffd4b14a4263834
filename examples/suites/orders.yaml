# Run with: sluice test examples/suites
workflow:
  name: Orders
cases:
  - name: a large order alerts the team
    trigger: Webhook
    pins:
      Webhook:
        - body: {customer: Café Nord, quantity: 3, price: 49.5}
      Alert:
        - ok: true
    ignore: [receivedAt]
    expect:
      nodes:
        Total:
          items:
            - {customer: Café Nord, total: 148.5}
        Alert:
          input:
            count: 1
            match: {total: 148.5}
  - name: a small order does not
    pins:
      Webhook:
        - body: {customer: Kiosk, quantity: 1, price: 5}
    expect:
      nodes:
        Alert: {reached: false}
  - name: an order without a price is refused
    pins:
      Webhook:
        - body: {customer: Kiosk, quantity: 1}
    expect:
      error: no price
