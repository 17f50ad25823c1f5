-- Onceguard, format 1. Times are epoch milliseconds.
CREATE TABLE IF NOT EXISTS onceguard_record (
  id            VARCHAR(200) NOT NULL PRIMARY KEY,
  format        SMALLINT NOT NULL,
  state         CHAR(1) NOT NULL,
  owner         VARCHAR(36),
  live_owner    VARCHAR(36),
  request       VARCHAR(22),
  spender       VARCHAR(22),
  attempt       INTEGER NOT NULL,
  lease_end     BIGINT NOT NULL,
  expires_at    BIGINT NOT NULL,
  token_value   VARCHAR(22),
  token_life    BIGINT NOT NULL,
  retention     BIGINT NOT NULL,
  started_at    BIGINT NOT NULL,
  business_type VARCHAR(64),
  business_key  VARCHAR,
  caller        VARCHAR,
  answer        BINARY LARGE OBJECT
);
CREATE UNIQUE NULLS DISTINCT INDEX IF NOT EXISTS onceguard_record_live ON onceguard_record (live_owner);
CREATE INDEX IF NOT EXISTS onceguard_record_expiry ON onceguard_record (expires_at);
