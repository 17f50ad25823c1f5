CREATE TABLE orders (
    id        VARCHAR(36) PRIMARY KEY,
    item      VARCHAR(200) NOT NULL,
    charge_id VARCHAR(64) NOT NULL,
  amount    BIGINT NOT NULL,
  refunded  BOOLEAN NOT NULL
);
