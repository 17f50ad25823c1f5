CREATE TABLE IF NOT EXISTS orders (
  id       VARCHAR(36) PRIMARY KEY,
  item     VARCHAR(200) NOT NULL,
  quantity INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS payments (
  charge_id VARCHAR(64) PRIMARY KEY,
  order_id  VARCHAR(36) NOT NULL REFERENCES orders (id),
  amount    BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS payments_order ON payments (order_id);
CREATE TABLE IF NOT EXISTS stand_in_charges (
  request_key VARCHAR(32) PRIMARY KEY,
  charge_id   VARCHAR(36) NOT NULL,
  amount      BIGINT NOT NULL
);
