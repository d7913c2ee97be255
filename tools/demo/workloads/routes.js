// SPDX-License-Identifier: GPL-2.0
// Hot functions for the JIT, with builtins, regular expressions and garbage.
'use strict';

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function parse(route) {
	const [, kind, id] = /^\/(\w+)\/(\d+)$/.exec(route);

	return { kind, id: Number(id), cost: fibonacci(id % 14) };
}

const routes = Array.from({ length: 3000 }, (_, n) => `/kind${n % 7}/${n * 7919 % 3001}`);

for (let round = 0; round < 15; round++) {
	const requests = JSON.parse(JSON.stringify(routes.map(parse)));

	requests.sort((a, b) => a.cost - b.cost || a.id - b.id);
	console.log(requests[0].kind);
}
