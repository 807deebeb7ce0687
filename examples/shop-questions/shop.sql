CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT NOT NULL);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  placed TEXT NOT NULL, -- YYYY-MM-DD
  cents INTEGER NOT NULL
);
CREATE TABLE cards (customer_id INTEGER NOT NULL REFERENCES customers, number TEXT NOT NULL);

INSERT INTO customers VALUES (1, 'Ada', 'Leeds'), (2, 'Bo', 'Malmö'), (3, 'Chidi', 'Leeds');
INSERT INTO orders VALUES
  (1, 1, '2025-01-14', 1250),
  (2, 2, '2025-01-20', 8000),
  (3, 1, '2025-02-02', 4300),
  (4, 3, '2025-02-17', 990),
  (5, 2, '2025-03-05', 150);
INSERT INTO cards VALUES (1, '0000 1111'), (2, '0000 2222');
