-- SPDX-License-Identifier: GPL-2.0
-- Fill a table, index it, and query it.

CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER);

WITH RECURSIVE numbers(n) AS
	(SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 40000)
INSERT INTO orders
	SELECT n, printf('customer %d', n * 7919 % 5000), n * 31 % 997
	FROM numbers;

CREATE INDEX by_customer ON orders (customer);

SELECT customer, sum(amount) AS total FROM orders
	GROUP BY customer ORDER BY total DESC LIMIT 3;

SELECT count(*) FROM orders AS a JOIN orders AS b USING (customer)
	WHERE a.amount < b.amount AND a.id % 4 = 0;
