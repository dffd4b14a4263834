# The registry of the starter kit. See docs/operating.md.
#
# Two values in each entry belong to your instance. Import the workflow, set it up and publish it. Then:
#   n8n_workflow_id   is the last part of its address in the editor: /workflow/ID
#   definition_hash   is printed by `sluice registry hash --n8n-workflow-id ID`
# Delete the entries that you do not use.
apiVersion: n8n-operator/v1
metadata:
  name: starter-kit
  description: Seven sales-operations patterns.
defaults:
  approval: required
  timeout_seconds: 60
workflows:
  - id: pipeline-report
    n8n_workflow_id: id-of-pipeline-report
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Pipeline report
    description: Totals the deals that close between two dates, by stage. `complete` is false if the CRM has more.
    owner: sales-operations
    version: 1
    risk: low
    side_effects: read_only
    approval: none
    tags: [report]
    trigger:
      type: webhook
      method: POST
      path: /webhook/pipeline-report
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [from, to, currency]
      properties:
        from: {type: string, format: date}
        to: {type: string, format: date}
        currency: {type: string, pattern: "^[A-Z]{3}$", description: Only deals in this currency are counted.}
    output:
      include_node_trace: true
    limits: {max_concurrent: 4, rate_limit_per_minute: 30}

  - id: lead-enrichment
    n8n_workflow_id: id-of-lead-enrichment
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Lead enrichment
    description: Looks up a person's title and company. It stores nothing, but gives the address to an outside service.
    owner: sales-operations
    version: 1
    risk: medium
    side_effects: read_only
    approval: required
    tags: [leads]
    trigger:
      type: webhook
      method: POST
      path: /webhook/lead-enrichment
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [email]
      properties:
        email: {type: string, format: email, maxLength: 254}
    output:
      redact: ["$.phone"]
      include_node_trace: true
    limits: {rate_limit_per_minute: 10}

  - id: crm-upsert
    n8n_workflow_id: id-of-crm-upsert
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: CRM upsert
    description: Creates or updates the contact with this email address. Fields that are left out keep their value.
    owner: sales-operations
    version: 1
    risk: medium
    side_effects: external_write
    approval: required
    tags: [crm]
    trigger:
      type: webhook
      method: POST
      path: /webhook/crm-upsert
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [email, fields]
      properties:
        email: {type: string, format: email, maxLength: 254}
        fields:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            name: {type: string, minLength: 1, maxLength: 200}
            company: {type: string, minLength: 1, maxLength: 200}
            website: {type: string, format: uri, maxLength: 500}
            phone: {type: string, pattern: "^[+][1-9][0-9]{6,14}$"}
    output:
      redact: ["$..phone"]
      include_node_trace: true
    limits: {rate_limit_per_minute: 20}

  - id: lead-routing
    n8n_workflow_id: id-of-lead-routing
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Lead routing
    description: Assigns a lead to the enterprise team from 1,000 employees, and otherwise to its region's team.
    owner: sales-operations
    version: 1
    risk: medium
    side_effects: external_write
    approval: required
    tags: [leads, crm]
    trigger:
      type: webhook
      method: POST
      path: /webhook/lead-routing
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [lead_id, region, employees]
      properties:
        lead_id: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
        region: {type: string, enum: [amer, emea, apac]}
        employees: {type: integer, minimum: 1}
    output:
      redact: ["$.owner_email"]
      include_node_trace: true
    limits: {rate_limit_per_minute: 20}

  - id: audience-sync
    n8n_workflow_id: id-of-audience-sync
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Audience sync
    description: Adds those who consent to a marketing audience and removes those who do not. Campaigns may then reach them.
    owner: sales-operations
    version: 1
    risk: high
    side_effects: external_write
    approval: required
    tags: [marketing]
    trigger:
      type: webhook
      method: POST
      path: /webhook/audience-sync
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [audience_id, members]
      properties:
        audience_id: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
        members:
          type: array
          minItems: 1
          maxItems: 100
          items:
            type: object
            additionalProperties: false
            required: [email, consent]
            properties:
              email: {type: string, format: email, maxLength: 254}
              consent: {type: boolean}
    output:
      redact: ["$..email"]
      include_node_trace: true
    limits: {rate_limit_per_minute: 5}

  - id: customer-message
    n8n_workflow_id: id-of-customer-message
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Customer message
    description: Sends one plain-text email to one customer. It cannot be taken back.
    owner: sales-operations
    version: 1
    risk: high
    side_effects: irreversible
    approval: required
    tags: [email]
    trigger:
      type: webhook
      method: POST
      path: /webhook/customer-message
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [to, subject, text]
      properties:
        to: {type: string, format: email, maxLength: 254}
        subject: {type: string, pattern: '^[^\r\n]+$', maxLength: 150}
        text: {type: string, minLength: 1, maxLength: 5000}
    output:
      redact: ["$.to"]
      include_node_trace: true
    limits: {rate_limit_per_minute: 5}

  - id: data-quality-report
    n8n_workflow_id: id-of-data-quality-report
    definition_hash: sha256:0000000000000000000000000000000000000000000000000000000000000000
    title: Data-quality report
    description: Lists contacts with a missing email, company or owner, and duplicates. `complete` is false if the CRM has more.
    owner: sales-operations
    version: 1
    risk: low
    side_effects: read_only
    approval: none
    tags: [report, crm]
    trigger:
      type: webhook
      method: POST
      path: /webhook/data-quality-report
      auth: header
      header_name: X-Sluice-Token
      secret_ref: env:STARTER_KIT_TOKEN
    input_schema:
      type: object
      additionalProperties: false
      required: [updated_since]
      properties:
        updated_since: {type: string, format: date-time}
    output:
      redact: ["$.duplicates[*].email"]
      include_node_trace: true
    limits: {max_concurrent: 2, rate_limit_per_minute: 10}
