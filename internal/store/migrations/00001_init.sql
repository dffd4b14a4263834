-- +goose Up
-- Plain SQL that PostgreSQL takes too. Times are Unix milliseconds. BYTEA columns are encrypted.

CREATE TABLE key_check (sealed BYTEA NOT NULL);

CREATE TABLE organizations (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE environments (
    org_id   TEXT NOT NULL REFERENCES organizations (id),
    id       TEXT NOT NULL,
    base_url TEXT NOT NULL,
    PRIMARY KEY (org_id, id)
);

CREATE TABLE operations (
    org_id      TEXT NOT NULL,
    env_id      TEXT NOT NULL,
    id          TEXT NOT NULL,
    actor       TEXT NOT NULL,
    tool        TEXT NOT NULL,
    effect      TEXT NOT NULL,
    target_id   TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    plan        BYTEA NOT NULL,
    outcome     BYTEA,
    state       TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    changed_at  BIGINT NOT NULL,
    PRIMARY KEY (org_id, env_id, id),
    FOREIGN KEY (org_id, env_id) REFERENCES environments (org_id, id)
);
CREATE INDEX operations_by_state ON operations (org_id, env_id, state);

CREATE TABLE snapshots (
    org_id       TEXT NOT NULL,
    env_id       TEXT NOT NULL,
    id           BIGINT NOT NULL,
    workflow_id  TEXT NOT NULL,
    number       BIGINT NOT NULL,
    revision     TEXT NOT NULL,
    operation_id TEXT NOT NULL,
    tool         TEXT NOT NULL,
    size         BIGINT NOT NULL,
    content      BYTEA NOT NULL,
    created_at   BIGINT NOT NULL,
    PRIMARY KEY (org_id, env_id, id),
    FOREIGN KEY (org_id, env_id) REFERENCES environments (org_id, id)
);
CREATE INDEX snapshots_by_workflow ON snapshots (org_id, env_id, workflow_id, number);

-- The last few revisions that callers were given, to show a stale edit what changed since.
CREATE TABLE seen_revisions (
    org_id      TEXT NOT NULL,
    env_id      TEXT NOT NULL,
    workflow_id TEXT NOT NULL,
    revision    TEXT NOT NULL,
    content     BYTEA NOT NULL,
    seen_at     BIGINT NOT NULL,
    PRIMARY KEY (org_id, env_id, workflow_id, revision),
    FOREIGN KEY (org_id, env_id) REFERENCES environments (org_id, id)
);

-- One hash chain for each organisation.
CREATE TABLE audit (
    org_id       TEXT NOT NULL,
    env_id       TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    prev_hash    TEXT NOT NULL,
    entry_hash   TEXT NOT NULL,
    occurred_at  BIGINT NOT NULL,
    actor        TEXT NOT NULL,
    action       TEXT NOT NULL,
    subject_type TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    detail       TEXT NOT NULL,
    PRIMARY KEY (org_id, seq),
    FOREIGN KEY (org_id, env_id) REFERENCES environments (org_id, id)
);

-- Both ends of each chain, sealed with the key, so that a cut or recomputed chain shows. Every organisation has one from its start.
CREATE TABLE audit_tips (
    org_id TEXT PRIMARY KEY REFERENCES organizations (id) DEFERRABLE INITIALLY DEFERRED,
    sealed BYTEA NOT NULL
);
