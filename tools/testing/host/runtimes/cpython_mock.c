// SPDX-License-Identifier: GPL-2.0
/*
 * As little as the converter takes for CPython 3.11 or 3.13, to be spoilt or fuzzed. With OWNER it
 * is a program that stays where 3.11 is for a few instructions only.
 */
#ifndef LEVEL
#define LEVEL		0xf0
#endif
#ifndef CODE_SIZE
#define CODE_SIZE	(MINOR == 11 ? 184 : 200)
#endif
#ifndef FREE
#define FREE		0
#endif
#define VERSION		(3 << 24 | MINOR << 16 | 1 << 8 | LEVEL)

#if MINOR >= 11
const unsigned long Py_Version = VERSION;
#endif
#ifdef DEBUG
int _Py_NegativeRefcount;
#endif

unsigned long long _PyRuntime[96] = {
	0x7970677562656478, VERSION, FREE, [41] = 96, [43] = 200, [47] = 24, [66] = 32,
	[68] = 32, [69] = 16, [70] = 40,
};

unsigned long PyCode_Type[] = { [4] = CODE_SIZE };
unsigned long PyFrame_Type[] = { [4] = 120 };
unsigned long PyBytes_Type[] = { [4] = 33 };
unsigned long PyUnicode_Type[] = { [4] = MINOR == 11 ? 80 : 64 };

__attribute__((__cold__)) int PyEval_EvalFrameEx(void)
{
	return _PyRuntime[3]++;
}

#ifdef OWNER
#include <pthread.h>
#include <unistd.h>

/* Objects are arrays of words, by the layout of 3.11. */
#define ADDRESS(object)		((unsigned long)(object))
#define STRING(letter) \
	(unsigned long[]){ [16 / 8] = 1, [32 / 8] = 0x64, [48 / 8] = letter }
#define CODE(letter) {								\
	[8 / 8] = ADDRESS(PyCode_Type), [72 / 8] = 1, [112 / 8] = ADDRESS(STRING('f')),	\
	[128 / 8] = ADDRESS(STRING(letter)), [184 / 8] = 0 }
#define FRAME(code, previous, is_entry, owner) {					\
	[32 / 8] = ADDRESS(code), [48 / 8] = ADDRESS(previous), [56 / 8] = ADDRESS(code) + 182,	\
	[64 / 8] = (unsigned long)(is_entry) << 32 | (unsigned long)(owner) << 40 }

/* The only run has the frame b, which links to the entry frame a. That has the given OWNER. */
int _PyEval_EvalFrameDefault(void)
{
	unsigned long code_a[] = CODE('a'), code_b[] = CODE('b');
	unsigned long a[] = FRAME(code_a, 0, 1, OWNER), b[] = FRAME(code_b, a, 0, 0);
	unsigned long root[3] = {};
	unsigned long cframe[] = { [8 / 8] = ADDRESS(b), [16 / 8] = ADDRESS(root) };
	unsigned long state[40] = { [56 / 8] = ADDRESS(cframe), [152 / 8] = pthread_self() };
	unsigned long interpreter[] = { [16 / 8] = ADDRESS(state) };

	_PyRuntime[40 / 8] = ADDRESS(interpreter);
	return write(STDOUT_FILENO, "\n", 1) != 1 || sleep(100);
}

int main(void)
{
	return _PyEval_EvalFrameDefault();
}
#else
int _PyEval_EvalFrameDefault(int (*next)(void))
{
	int sum = 0;

	while (next()) {
		if (next())
			sum += PyEval_EvalFrameEx() * next();
	}
	return sum;
}
#endif
