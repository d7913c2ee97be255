// SPDX-License-Identifier: GPL-2.0
// JavaScript calls C++, which calls JavaScript, for a minimum of CPU time and of rounds.
'use strict';

const MICROSECONDS = 2e6;
// On a busy host, the compilers alone may use up that time.
const ROUNDS = 1000;

function jsInner(seed) {
	let value = seed;

	for (let i = 0; i < 20000; i++)
		value = (value * 31 + i) % 65521;
	return value;
}

function jsReviver(key, value) {
	return typeof value === 'number' ? jsInner(value) + 1 : value;
}

// JSON.parse() is C++, and map() is a builtin without CFI.
function jsMiddle(text) {
	return JSON.parse(text, jsReviver).length;
}

function jsOuter() {
	return ['[1, 2]', '[3]'].map(jsMiddle).length;
}

const start = process.cpuUsage();

for (let round = 0; round < ROUNDS || process.cpuUsage(start).user < MICROSECONDS; round++)
	jsOuter();
